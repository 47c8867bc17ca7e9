#include "core/discrete/solver/mixture_search.h"

#include <algorithm>
#include <limits>

#include "core/pomdp/work.h"

namespace fettle {
namespace {

// Each round offers the best of as many groups of nodes, about this share of the belief's states.
constexpr double kOffersPerState = 0.6;
constexpr int kMostOffers = 48;
constexpr int kMostRounds = 12;

// A node is offered if it promises this share of the tolerance.
constexpr double kLeastOffer = 0.6;

// A state with less chance than this has no room for any node.
constexpr double kLeastChance = 1e-20;

// A node of which less than this fits is not worth a column.
constexpr float kLeastRoom = 1e-5F;

// The share of a gain that floats cannot resolve.
constexpr float kNoise = 4e-7F;

}  // namespace

void MixtureSearch::IndexBelief(int part) {
  for (const Entry& old : inverses_) row_of_[old.index] = -1;
  row_of_.resize(std::max<std::size_t>(row_of_.size(), graph_->model().points.parts[part].states),
                 -1);
  inverses_.clear();
  for (const Chance& state : belief_) {
    row_of_[state.index] = static_cast<int>(inverses_.size());
    inverses_.push_back(
        {state.index, static_cast<float>(1 / std::max(state.weight, kLeastChance))});
  }
}

void MixtureSearch::FindSources(const NodeTables& tables) {
  sources_.clear();
  items_ = 0;
  for (const auto& [window, table] : tables.all()) {
    if (table.first_state > belief_.back().index ||
        table.first_state + table.beliefs.states() <= belief_.front().index)
      continue;
    sources_.push_back({&table, items_});
    items_ += WholeBlocks(table.beliefs.size());
  }
}

// The entries that lie in the table's window, by its rows.
std::span<const Entry> MixtureSearch::Within(const NodeTable& table,
                                             std::span<const Entry> by_state) {
  within_.clear();
  for (const Entry& entry : by_state) {
    const int row = entry.index - table.first_state;
    if (row >= 0 && row < table.beliefs.states()) within_.push_back({row, entry.weight});
  }
  work_ += (8.0 + within_.size()) * (table.beliefs.size() + 64);
  return within_;
}

int MixtureSearch::NodeOf(int item) const {
  const Source& source = *(std::ranges::upper_bound(sources_, item, {}, &Source::first_item) - 1);
  return source.table->nodes[item - source.first_item];
}

int MixtureSearch::ItemOf(int id) const {
  const Node& node = *graph_->node(id);
  return std::ranges::find(sources_, node.table, &Source::table)->first_item + node.column;
}

// A unit of the item is as much of the node as fits alone.
void MixtureSearch::Offer(int item) {
  const float room = room_[item];
  if (room < kLeastRoom) return;
  const std::vector<Chance>& own = graph_->node(NodeOf(item))->belief;
  entries_.resize(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    const int row = row_of_[own[i].index];
    if (row < 0) {
      room_[item] = 0;
      return;
    }
    entries_[i] = {row, static_cast<float>(own[i].weight) * inverses_[row].weight * room};
  }
  packing_.Offer(item, gains_[item] * room, entries_);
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
  for (const Entry& term : terms) {
    const Node& node = *graph_->node(term.index);
    gain += term.weight * node.table->gains[node.column];
  }
  return gain;
}

// Leaves the terms that it finds in `entries_`.
void MixtureSearch::Pack(std::span<const Entry> first_terms, double most_gain, double tolerance) {
  const int rows = static_cast<int>(belief_.size());
  if (room_.size() < items_) {
    for (Floats* const list : {&room_, &gains_, &prices_}) list->resize(2 * items_);
  }
  for (const auto [table, first] : sources_) {
    FindRoom(table->beliefs.rows(), Within(*table, inverses_), room_.data() + first);
    std::copy_n(table->gains.data(), WholeBlocks(table->beliefs.size()), gains_.data() + first);
  }

  leaders_.resize(
      std::min(items_, std::clamp<int>(WholeBlocks(rows * kOffersPerState), kBlock, kMostOffers)));
  packing_.Reset(rows, static_cast<int>(std::max(leaders_.size(), first_terms.size())));
  const auto least_gain = static_cast<float>(std::max(tolerance * kLeastOffer, kNoise * most_gain));
  for (const Entry& term : first_terms) Offer(ItemOf(term.index));
  packing_.Solve(least_gain);
  for (int round = 0; round < kMostRounds; ++round) {
    packing_.GetPrices(entries_);
    for (Entry& price : entries_)
      price = {inverses_[price.index].index, price.weight * inverses_[price.index].weight};
    for (const auto [table, first] : sources_)
      SumRows(table->beliefs.rows(), Within(*table, entries_), /*add=*/false,
              prices_.data() + first);
    FindLeaders(gains_.data(), prices_.data(), room_.data(), items_, leaders_);
    work_ += 100 * kScalarWork;
    for (const Entry& leader : leaders_) {
      if (leader.weight > least_gain) Offer(leader.index);
    }
    const float before = packing_.gain();
    packing_.Solve(least_gain);
    if (std::min<double>(packing_.gain() - before, most_gain - packing_.gain()) <= tolerance) break;
  }
  packing_.GetAmounts(entries_);
  for (Entry& term : entries_) term = {NodeOf(term.index), term.weight * room_[term.index]};
}

std::span<const Chance> MixtureSearch::Improve(const BeliefGraph& graph, const Situation& situation,
                                               std::span<const Chance> belief, double ceiling,
                                               double tolerance, Edge& edge) {
  graph_ = &graph;

  belief_ = belief;
  IndexBelief(situation.part);
  FindSources(graph.tables(situation));
  const double most_gain =
      ceiling - Expect(belief, &graph.values()[graph.corners().CornerOf(situation, 0)]);
  const double old_gain = edge.scale * GainOf(edge.terms);
  bool improved = false;
  if (items_ > 0 && most_gain - old_gain > tolerance) {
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
