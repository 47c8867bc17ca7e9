// Raises a proven lower bound on the optimal cost, by growing a graph of beliefs.
//
// The gap at the start is the sum, over the edges, of each edge's shortfall times the discounted
// chance of passing along it under the graph's best choices. Each round works on the greatest terms
// of that sum, and then iterates the graph's values.

#pragma once

#include <cstdint>
#include <queue>
#include <utility>
#include <vector>

#include "core/base/budget.h"
#include "core/discrete/solver/belief_graph.h"
#include "core/discrete/solver/refiner.h"
#include "core/pomdp/walk.h"

namespace fettle {

// Used by one thread, which spreads the work through its budget. Its results follow from the model
// and the calls alone, whatever the number of threads.
class Optimist {
 public:
  // The model must outlive it.
  Optimist(const PartedModel& model, CertainCosts corners);

  // One round of about this much work. `plans` only guide it. The job holds `other_bytes` besides.
  // False if there was nothing left to do.
  bool Refine(const Stages& plans, double work, std::size_t other_bytes, Budget& budget);

  // Carries the round's gains to the start.
  void Propagate(Budget& budget);

  // The beliefs that the last round worked on, in order. Good plans are likely to need them.
  std::vector<Visit> RecentVisits(std::size_t most) const;

  // The same for those where a plan would most narrow the gap, whenever they were last worked on.
  std::vector<Visit> BusiestVisits(std::size_t most) const;

  // The choice that the corners favour. Thread-safe.
  PointChoice Guess(const Visit& visit) const;

  // The bound at the start.
  double value() const;

  const BeliefGraph& graph() const { return graph_; }
  double work() const { return work_; }
  std::int64_t backups() const { return backups_; }
  std::size_t bytes() const { return graph_.bytes() + node_bytes_; }

 private:
  using Queue = std::priority_queue<std::pair<double, int>>;

  void UpdateCeilings(Budget& budget);
  void FindFlows(Budget& budget);
  void RefineTogether(const std::vector<int>& ids, Queue& queue, Budget& budget);
  void Commit(int id, Refinement& refinement, Queue& queue);
  void Open(int id);
  void Sweep(const std::vector<int>& ids, Budget& budget);
  void UpdateCeiling(int id);
  void RefineBusiest(double last_work, std::size_t other_bytes, Budget& budget);
  void ReckonAll(Budget& budget);
  Visit VisitOf(int id) const;

  BeliefGraph graph_;
  Guidance guidance_;
  Blend start_;
  std::vector<int> opened_;  // Every node that there is, but for corners never opened.
  std::vector<int> active_;  // Those with any flow, in the order in which it reaches them.
  std::vector<int> recent_;
  std::vector<double> arriving_;  // By node: flow that is yet to be passed on.
  double belief_entries_ = 0;
  std::size_t node_bytes_ = 0;
  double work_ = 0;
  double round_work_ = 0;  // When the last round began, like the next.
  double round_value_ = 0;
  double upkeep_work_ = 0;
  double refining_work_ = 0;
  std::int64_t searches_ = 0;
  std::int64_t backups_ = 0;
};

}  // namespace fettle
