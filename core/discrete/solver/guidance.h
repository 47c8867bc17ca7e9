// Where work on a belief graph would raise its bound most. No bound rests on any of this.
//
// The gap at the start is about the sum, over the edges, of each edge's shortfall times the
// discounted chance of passing along it under the graph's best choices.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/discrete/solver/belief_graph.h"
#include "core/pomdp/stages.h"

namespace fettle {

class Guidance {
 public:
  // The graph must outlive it.
  explicit Guidance(BeliefGraph& graph) : graph_(graph) {}

  // The plans must last until the next call, or for as long as their costs are asked for.
  void SetPlans(const Stages& plans, Budget& budget);

  // Follows the best choices from the start, as far as more than `least_stake` of the gap lies
  // beyond. Opens and updates the nodes on the way.
  void FindFlows(const Blend& start, double least_stake, Budget& budget);

  void AddNode(int id, double ceiling, double flow);

  // The cost of the best plan.
  double CeilingAt(const Situation& situation, std::span<const Chance> belief) const;
  int PlanCount(const Situation& at) const { return plans_->At(at.step, at.part).alphas.size(); }
  const std::vector<double>& ceilings() const { return ceilings_; }

  // The discounted chance of being at the node.
  double flow(int id) const { return flows_[id]; }

  // The part of the gap at the start that passes through the node.
  double Stake(int id) const { return flows_[id] * (ceilings_[id] - graph_.values()[id]); }

  // About what a node would add to a bound that is `gap` short of the ceiling. The best plans'
  // costs are near the optimum, so that is what the same bound has `lost` of those. A share of the
  // whole gap is added, in case the plans are poor there.
  double Shortfall(double lost, double gap) const;

  // About what the bound at the start would gain by refining the node.
  double Priority(int id) const;

  // The nodes with any flow, in the order in which it reaches them.
  const std::vector<int>& active() const { return active_; }

  double work() const { return work_; }

 private:
  void UpdateCeiling(int id);
  void Send(int id, double flow);
  void PassOn(int id, double least_stake);

  BeliefGraph& graph_;
  const Stages* plans_ = nullptr;
  std::vector<double> ceilings_;  // By node, like the next two.
  std::vector<double> flows_;
  std::vector<double> arriving_;  // Flow that is yet to be passed on.
  std::vector<int> active_;
  double work_ = 0;
};

}  // namespace fettle
