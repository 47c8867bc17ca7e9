#include "core/discrete/solver/mixture_search.h"

#include <algorithm>
#include <limits>

namespace fettle {
namespace {

// A state with less chance than this has no room for any node.
constexpr double kLeastChance = 1e-20;

// A node of which less than this fits is not worth a column.
constexpr float kLeastRoom = 1e-5F;

// The share of a gain that floats cannot resolve.
constexpr float kNoise = 4e-7F;

}  // namespace

void MixtureSearch::Prepare() {
  for (const Entry& old : inverses_) row_of_[old.index] = -1;
  row_of_.resize(std::max<std::size_t>(row_of_.size(), table_->beliefs.states()), -1);
  inverses_.clear();
  for (const Chance& state : belief_) {
    row_of_[state.index] = static_cast<int>(inverses_.size());
    inverses_.push_back(
        {state.index, static_cast<float>(1 / std::max(state.weight, kLeastChance))});
  }
  const std::size_t columns = WholeBlocks(table_->beliefs.size());
  if (room_.size() < columns) {
    room_.resize(2 * columns);
    prices_.resize(2 * columns);
  }
  FindRoom(table_->beliefs.rows(), inverses_, room_.data());
  work_ += (8.0 + 2.0 * belief_.size()) * (static_cast<double>(columns) + 64);
}

// A unit of the item is as much of the node as fits alone.
void MixtureSearch::Offer(int column) {
  const float room = room_[column];
  if (room < kLeastRoom) return;
  const std::vector<Chance>& own = graph_->node(table_->nodes[column])->belief;
  entries_.resize(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    const int row = row_of_[own[i].index];
    if (row < 0) {
      room_[column] = 0;
      return;
    }
    entries_[i] = {row, static_cast<float>(own[i].weight) * inverses_[row].weight * room};
  }
  packing_.Offer(column, table_->gains[column] * room, entries_);
}

// Exact, so that no error of the floats can make the bound wrong.
double MixtureSearch::LargestScale(std::span<const Entry> terms) {
  filled_.assign(belief_.size(), 0);
  for (const Entry& term : terms) {
    const std::vector<Chance>& own = graph_->node(term.index)->belief;
    for (const Chance& state : own) filled_[row_of_[state.index]] += term.weight * state.weight;
    work_ += 32.0 * static_cast<double>(own.size());
  }
  double load = 0;
  for (std::size_t row = 0; row < belief_.size(); ++row)
    load = std::max(load, filled_[row] / belief_[row].weight);
  return load > 0 ? 1 / load : 0;
}

void MixtureSearch::Improve(const BeliefGraph& graph, const Situation& situation,
                            std::span<const Chance> belief, double most_gain, double tolerance,
                            Edge& edge) {
  graph_ = &graph;
  table_ = &graph.table(situation);
  belief_ = belief;
  const auto gain_of = [&](std::span<const Entry> terms) {
    double gain = 0;
    for (const Entry& term : terms) {
      const int column = graph.node(term.index)->column;
      if (column >= 0) gain += term.weight * table_->gains[column];
    }
    return gain;
  };
  const double old_gain = edge.scale * gain_of(edge.terms);
  const int columns = table_->beliefs.size();
  if (columns == 0 || most_gain - old_gain <= tolerance) return;

  Prepare();
  const int rows = static_cast<int>(belief.size());
  leaders_.resize(
      std::min(WholeBlocks(columns), std::clamp<int>(WholeBlocks(rows * 0.6), kBlock, 48)));
  packing_.Reset(rows, static_cast<int>(std::max(leaders_.size(), edge.terms.size())));
  const auto least_gain = static_cast<float>(std::max(tolerance * 0.25, kNoise * most_gain));
  for (const Entry& term : edge.terms) {
    if (const int column = graph.node(term.index)->column; column >= 0) Offer(column);
  }
  packing_.Solve(least_gain);
  for (int round = 0; round < 12; ++round) {
    packing_.GetPrices(entries_);
    for (Entry& price : entries_) {
      price = {inverses_[price.index].index, price.weight * inverses_[price.index].weight};
    }
    if (!entries_.empty()) SumRows(table_->beliefs.rows(), entries_, false, prices_.data());
    FindLeaders(table_->gains.data(), entries_.empty() ? nullptr : prices_.data(), room_.data(),
                columns, leaders_);
    work_ += (4.0 + static_cast<double>(entries_.size())) * (columns + 64);
    for (const Entry& leader : leaders_) {
      if (leader.weight > least_gain) Offer(leader.index);
    }
    const float before = packing_.gain();
    packing_.Solve(least_gain);
    if (std::min<double>(packing_.gain() - before, most_gain - packing_.gain()) <= tolerance) break;
  }

  packing_.GetAmounts(entries_);
  for (Entry& term : entries_) term = {table_->nodes[term.index], term.weight * room_[term.index]};
  const double scale = LargestScale(entries_);
  if (scale * gain_of(entries_) <= old_gain) return;
  edge.terms = std::vector(entries_.begin(), entries_.end());
  edge.scale = scale;
}

}  // namespace fettle
