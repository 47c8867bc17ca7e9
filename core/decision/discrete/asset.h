// A simulated asset whose state is discrete.

#pragma once

#include <span>

#include "core/decision/belief_tree.h"
#include "core/discrete/filter.h"
#include "core/discrete/policy.h"

namespace fettle::decision {

struct DiscreteSetting {
  const DiscreteModel& model;
  const DiscretePolicy* policy;
  const Outline& outline;
  DiscreteBelief start;
};

// The parts of `DiscreteModel::CostOf`.
Costs CostsIn(const DiscreteModel& model, Step step, int state);

// An action that the true state forbids leaves it as it is.
class DiscreteAsset final : public Asset {
 public:
  explicit DiscreteAsset(const DiscreteSetting& setting);

  void Start(Random& random) override;
  Costs Pay(Step step) const override;
  void Move(int action, Random& random) override;
  double Look(int inspection) const override { return NewsOf(inspection).result; }
  bool failed() const override { return !model_.failed.empty() && model_.failed[state_]; }
  bool alarmed() const override { return model_.FailedIn(state_); }
  void Observe(Step step) override;
  std::optional<Step> Choose() override;
  double FailureChance(int action) const override;
  double ExpectedFailureCost(int action) const override;
  double effort() const override { return effort_; }

  const DiscreteBelief& belief() const { return place_->belief; }
  DiscreteNews NewsOf(int inspection) const;

  // The costs as a comparison splits them: what a table's action costs is for inspection, if
  // looking is all that it does.
  Costs Attribute(Step step, Costs costs) const;

 private:
  using Tree = BeliefTree<DiscreteBelief>;

  const DiscreteSetting& setting_;
  const DiscreteModel& model_;
  bool always_answers_;
  std::vector<bool> only_looks_;  // By action.
  Tree tree_;
  Tree::Place place_;
  int state_ = 0;
  std::span<const Chance> landing_;  // Of the last move.
  double inspection_draw_ = 0;
  double effort_ = 0;
};

}  // namespace fettle::decision
