#include "core/discrete/solver/blend.h"

#include <utility>

#include "core/pomdp/work.h"

namespace fettle {

void Blender::Accumulate(int id, double weight) {
  int& slot = slot_of_[id];
  if (slot < 0) {
    slot = static_cast<int>(sums_.size());
    sums_.push_back({id, 0});
  }
  sums_[slot].weight += weight;
}

// The whole belief goes onto the corners. `Finish` takes the mixtures' beliefs off them again, once
// for each node.
void Blender::Add(const BeliefGraph& graph, const Situation& situation,
                  std::span<const Chance> belief, const Edge& edge, double weight) {
  if (slot_of_.size() < graph.size()) slot_of_.resize(2 * graph.size(), -1);
  if (edge.linked) {
    constant_ += weight * edge.remainder;
    linked_.push_back({edge.terms[0].index, weight * edge.scale});
    return;
  }
  const int first = graph.corners().CornerOf(situation, 0);
  for (const Chance& state : belief) Accumulate(first + state.index, weight * state.weight);
  for (const Entry& term : edge.terms) Accumulate(term.index, weight * edge.scale * term.weight);
  work_ += kScalarWork * static_cast<double>(belief.size() + edge.terms.size());
}

Blend Blender::Finish(const BeliefGraph& graph, double least_weight) {
  // NOLINTNEXTLINE(modernize-loop-convert): the list may grow on the way.
  for (std::size_t slot = 0, slots = sums_.size(); slot < slots; ++slot) {
    const auto [id, weight] = sums_[slot];
    if (graph.IsCorner(id)) continue;
    const Node& node = *graph.node(id);
    const int first = graph.corners().CornerOf(node.situation, 0);
    for (const Chance& state : node.belief) Accumulate(first + state.index, -weight * state.weight);
    work_ += kScalarWork * static_cast<double>(node.belief.size());
  }
  for (const Chance& whole : linked_) Accumulate(whole.index, whole.weight);
  for (const Chance& sum : sums_) slot_of_[sum.index] = -1;
  std::erase_if(sums_, [&](const Chance& sum) {
    if (sum.weight <= least_weight) constant_ += sum.weight * graph.values()[sum.index];
    return sum.weight <= least_weight;
  });
  Blend blend = {std::exchange(constant_, 0), {sums_.begin(), sums_.end()}};
  sums_.clear();
  linked_.clear();
  return blend;
}

}  // namespace fettle
