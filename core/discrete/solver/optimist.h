// Raises a proven lower bound on the optimal cost, by growing a graph of beliefs. Each round
// refines the nodes that promise most, and then iterates the graph's values.

#pragma once

#include <cstdint>
#include <queue>
#include <utility>
#include <vector>

#include "core/base/budget.h"
#include "core/discrete/solver/belief_graph.h"
#include "core/discrete/solver/guidance.h"
#include "core/discrete/solver/refiner.h"
#include "core/pomdp/walk.h"

namespace fettle {

// Used by one thread, which spreads the work through its budget. Its results follow from the model
// and the calls alone, whatever the number of threads.
class Optimist {
 public:
  struct Options {
    int account = 0;            // Of the budget, for its memory.
    double usual_bytes = 12e6;  // Past this the graph is pruned, unless the solve is a long one.
  };

  // The model must outlive it.
  Optimist(const PartedModel& model, CertainCosts corners, const Options& options);

  // One round of about this much work, which `plans` only guide.
  void Improve(const Stages& plans, double work, Budget& budget);

  // Carries the gains of a round that was cut short to the start.
  void Settle(Budget& budget);

  // Beliefs that good plans are likely to need, each after those that lead to it: up to `most` of
  // the last round's, and as many of those through which most of the gap passes.
  std::vector<Visit> Visits(std::size_t most) const;

  // The bound at the start.
  double value() const { return graph_.Evaluate(start_); }

  const BeliefGraph& graph() const { return graph_; }
  CertainCosts TakeCorners() && { return std::move(graph_).TakeCorners(); }
  double work() const { return own_work_ + refining_work_ + guidance_.work(); }
  std::int64_t backups() const { return backups_; }

 private:
  using Queue = std::priority_queue<std::pair<double, int>>;

  void RefineBusiest(double last_work, Budget& budget);
  void RefineTogether(const std::vector<int>& ids, Queue& queue, Budget& budget);
  void Commit(int id, Refinement& refinement, Queue& queue);
  void Propagate(double first_value, double first_work, Budget& budget);
  void Sweep(const std::vector<int>& ids, Budget& budget);
  void ReckonAll(Budget& budget);
  void PruneIfLarge();

  BeliefGraph graph_;
  Guidance guidance_;
  Options options_;
  bool all_corners_open_ = false;
  Blend start_;
  Thresholds thresholds_;
  std::vector<int> recent_;
  std::size_t bytes_when_pruned_ = 0;
  double own_work_ = 0;
  double refining_work_ = 0;
  double upkeep_work_ = 0;     // What a round takes even if it refines nothing.
  double reckoning_work_ = 0;  // Of a node, on average.
  std::int64_t searches_ = 0;
  std::int64_t added_ = 0;
  std::int64_t backups_ = 0;
};

}  // namespace fettle
