// Weighted sums of the nodes of a belief graph.

#pragma once

#include <span>
#include <vector>

#include "core/discrete/solver/belief_graph.h"

namespace fettle {

// Sums up beliefs in terms of nodes, with each node named once. Scratch space for one thread.
class Blender {
 public:
  // Adds `weight` times the belief after an edge.
  void Add(const BeliefGraph& graph, const Situation& situation, std::span<const Chance> belief,
           const Edge& edge, double weight);

  // Gives the sum, and starts anew. Weights up to `least_weight` are settled at the present values.
  Blend Finish(const BeliefGraph& graph, double least_weight);

  double work() const { return work_; }

 private:
  void Accumulate(int id, double weight);

  double constant_ = 0;
  std::vector<int> slot_of_;  // By node: its place in `sums_`, or -1.
  std::vector<Chance> sums_;
  std::vector<Chance> linked_;
  double work_ = 0;
};

}  // namespace fettle
