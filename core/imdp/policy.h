// A solved interval MDP: what to do in each state at each step, and what that guarantees.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/imdp/iteration/task.h"
#include "core/imdp/model.h"
#include "core/imdp/objective.h"

namespace fettle {

// Values are in the objective's own terms.
struct Advice {
  RowIndex row;
  std::span<const double> control;  // In the order of the row's control set. Lives in the policy.
  double value;                     // What the policy guarantees from here: one of the next two.
  double lower;                     // Bounds on the optimum.
  double upper;
};

// Immutable and thread-safe. A step counts the decisions made so far. It matters only under a
// horizon, and must then be at most that: there, only the values mean anything.
class IntervalPolicy {
 public:
  IntervalPolicy(std::shared_ptr<const IntervalModel> model, Objective objective, IntervalPlan plan)
      : model_(std::move(model)), objective_(std::move(objective)), plan_(std::move(plan)) {}

  Advice Advise(StateIndex state, int step) const;

  // Nature's best reply to that advice: the worst case, or the best where nature helps.
  std::vector<Hop> NaturesReply(StateIndex state, int step) const;

  const IntervalModel& model() const { return *model_; }
  const Objective& objective() const { return objective_; }
  const IntervalPlan& plan() const { return plan_; }
  std::size_t bytes() const { return objective_.bytes() + plan_.bytes(); }

 private:
  std::optional<int> StepsLeft(int step) const;

  std::shared_ptr<const IntervalModel> model_;
  Objective objective_;
  IntervalPlan plan_;
};

}  // namespace fettle
