#include "core/discrete/solver/mixture_search.h"

#include <algorithm>
#include <limits>

#include "core/pomdp/work.h"

namespace fettle {
namespace {

// A state with less chance than this has no room for any node.
constexpr double kLeastChance = 1e-20;

// A node of which less than this fits is not worth a column.
constexpr float kLeastRoom = 1e-5F;

// The share of a gain that floats cannot resolve.
constexpr float kNoise = 4e-7F;

}  // namespace

void MixtureSearch::IndexBelief() {
  for (const Entry& old : inverses_) row_of_[old.index] = -1;
  row_of_.resize(std::max<std::size_t>(row_of_.size(), table_->beliefs.states()), -1);
  inverses_.clear();
  for (const Chance& state : belief_) {
    row_of_[state.index] = static_cast<int>(inverses_.size());
    inverses_.push_back(
        {state.index, static_cast<float>(1 / std::max(state.weight, kLeastChance))});
  }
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

// Sums the terms' beliefs, and returns the largest scale at which they fit. This is in doubles, so
// that no error of the floats can make the bound wrong.
double MixtureSearch::Fill(std::span<const Entry> terms) {
  filled_.assign(belief_.begin(), belief_.end());
  for (Chance& state : filled_) state.weight = 0;
  for (const Entry& term : terms) {
    const std::vector<Chance>& own = graph_->node(term.index)->belief;
    for (const Chance& state : own)
      filled_[row_of_[state.index]].weight += term.weight * state.weight;
    work_ += kScalarWork * (8.0 + own.size());
  }
  double load = 0;
  for (std::size_t row = 0; row < belief_.size(); ++row)
    load = std::max(load, filled_[row].weight / belief_[row].weight);
  return load > 0 ? 1 / load : 0;
}

double MixtureSearch::GainOf(std::span<const Entry> terms) const {
  double gain = 0;
  for (const Entry& term : terms)
    gain += term.weight * table_->gains[graph_->node(term.index)->column];
  return gain;
}

// Leaves the terms that it finds in `entries_`.
void MixtureSearch::Pack(std::span<const Entry> first_terms, double most_gain, double tolerance) {
  const int columns = table_->beliefs.size();
  const int rows = static_cast<int>(belief_.size());
  if (room_.size() < WholeBlocks(columns)) {
    room_.resize(2 * WholeBlocks(columns));
    prices_.resize(room_.size());
  }
  FindRoom(table_->beliefs.rows(), inverses_, room_.data());
  work_ += (8.0 + 2.0 * rows) * (columns + 64);

  leaders_.resize(
      std::min(WholeBlocks(columns), std::clamp<int>(WholeBlocks(rows * 0.6), kBlock, 48)));
  packing_.Reset(rows, static_cast<int>(std::max(leaders_.size(), first_terms.size())));
  const auto least_gain = static_cast<float>(std::max(tolerance * 0.25, kNoise * most_gain));
  for (const Entry& term : first_terms) Offer(graph_->node(term.index)->column);
  packing_.Solve(least_gain);
  for (int round = 0; round < 12; ++round) {
    packing_.GetPrices(entries_);
    for (Entry& price : entries_)
      price = {inverses_[price.index].index, price.weight * inverses_[price.index].weight};
    if (!entries_.empty()) SumRows(table_->beliefs.rows(), entries_, false, prices_.data());
    FindLeaders(table_->gains.data(), entries_.empty() ? nullptr : prices_.data(), room_.data(),
                columns, leaders_);
    work_ += (4.0 + static_cast<double>(entries_.size())) * (columns + 64) + 100 * kScalarWork;
    for (const Entry& leader : leaders_) {
      if (leader.weight > least_gain) Offer(leader.index);
    }
    const float before = packing_.gain();
    packing_.Solve(least_gain);
    if (std::min<double>(packing_.gain() - before, most_gain - packing_.gain()) <= tolerance) break;
  }
  packing_.GetAmounts(entries_);
  for (Entry& term : entries_) term = {table_->nodes[term.index], term.weight * room_[term.index]};
}

std::span<const Chance> MixtureSearch::Improve(const BeliefGraph& graph, const Situation& situation,
                                               std::span<const Chance> belief, double ceiling,
                                               double tolerance, Edge& edge) {
  graph_ = &graph;
  table_ = &graph.table(situation);
  belief_ = belief;
  IndexBelief();
  const double most_gain =
      ceiling - Expect(belief, &graph.values()[graph.corners().CornerOf(situation, 0)]);
  const double old_gain = edge.scale * GainOf(edge.terms);
  bool improved = false;
  if (table_->beliefs.size() > 0 && most_gain - old_gain > tolerance) {
    Pack(edge.terms, most_gain, tolerance);
    const double scale = Fill(entries_);
    improved = scale * GainOf(entries_) > old_gain;
    if (improved) {
      edge.terms = std::vector(entries_.begin(), entries_.end());
      edge.scale = scale;
    }
  }
  if (!improved) Fill(edge.terms);
  for (std::size_t row = 0; row < belief.size(); ++row)
    filled_[row].weight = belief[row].weight - edge.scale * filled_[row].weight;
  return filled_;
}

}  // namespace fettle
