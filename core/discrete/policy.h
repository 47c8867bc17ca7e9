// What a solved discrete POMDP advises.

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/discrete/model.h"

namespace fettle {

// Values are in the model's own terms.
struct DiscreteAdvice {
  struct Option {
    int action = 0;
    int inspection = 0;
    double value = 0;  // Of making this choice now and following the policy afterwards.
  };

  std::vector<Option> options;  // Every allowed choice, the best first.
  double lower = 0;             // Proven bounds around the optimum from this belief.
  double upper = 0;
  // False if the belief is unsure of something that the model's own beliefs always know, such as
  // an age. The options' values are then estimates, which take it to be revealed by the next step.
  bool guaranteed = true;
};

// One alpha-vector: the value of a plan from each state.
struct DiscretePlan {
  int action = 0;
  int inspection = 0;
  int observed = 0;  // The value of `DiscreteModel::observed` in the states that it serves.
  // By state, in the model's own terms. In a state that the plan does not serve, it is a value that
  // no plan falls short of.
  std::span<const double> values;
};

// Immutable and thread-safe.
class DiscretePolicy {
 public:
  struct Step {
    int action = 0;
    int inspection = 0;
  };

  virtual ~DiscretePolicy() = default;

  virtual const DiscreteModel& model() const = 0;

  // Refuses a step past the horizon, and a belief at which no action is allowed in every state.
  virtual absl::StatusOr<DiscreteAdvice> Query(const DiscreteBelief& belief) const = 0;

  // The first option of `Query`, at a belief that it would not refuse.
  virtual Step Choose(const DiscreteBelief& belief) const = 0;

  // A number for the plan that is best at the belief. Beliefs that share it, and their step, are
  // served alike.
  virtual std::size_t PlanAt(const DiscreteBelief& belief) const = 0;

  virtual void ForEachPlan(int step,
                           const std::function<void(const DiscretePlan&)>& take) const = 0;

  // The memory that it keeps, without the model.
  virtual std::size_t bytes() const = 0;
};

}  // namespace fettle
