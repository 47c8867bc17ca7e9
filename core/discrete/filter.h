// Bayes' rule for one step of a discrete POMDP, exact to rounding. Thread-safe.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/discrete/model.h"

namespace fettle {

// What was learnt after a move.
struct DiscreteNews {
  std::optional<int> inspection;  // Left out: it was not made, or its result is lost.
  int result = 0;
  std::optional<int> observed;  // The value of `DiscreteModel::observed`, if it is known.
};

struct DiscreteUpdate {
  DiscreteBelief belief;
  bool surprise = false;
};

// One thing that may be seen after a move.
struct DiscreteOutcome {
  int observed = 0;
  int result = 0;
  double chance = 0;
};

// The distribution after the move, before anything is seen. It leaves out the states in which the
// action is not allowed, since taking it shows that it was; so it is empty if all are such.
std::vector<Chance> Predict(const DiscreteModel& model, std::span<const Chance> belief, int action);

// Empty if the news has no chance.
std::vector<Chance> Conditioned(const DiscreteModel& model, std::span<const Chance> predicted,
                                const DiscreteNews& news);

// Each with a chance above 0, in order of `observed` and then of result.
std::vector<DiscreteOutcome> OutcomesOf(const DiscreteModel& model,
                                        std::span<const Chance> predicted,
                                        std::optional<int> inspection);

// Like `Conditioned`, but news that has no chance is believed, and as little else is given up as
// makes it possible. `action` is the one that led to `predicted`, if any.
std::vector<Chance> Believe(const DiscreteModel& model, std::span<const Chance> predicted,
                            std::optional<int> action, const DiscreteNews& news);

// `Believe`, and whether the news is a surprise. The step stays as it is.
DiscreteUpdate TakeIn(const DiscreteModel& model, const DiscreteBelief& predicted,
                      std::optional<int> action, DiscreteNews news);

// The chance of being failed, now and after the move. Some ratings must count as failed.
double FailedChance(const DiscreteModel& model, std::span<const Chance> belief);
double FailureChance(const DiscreteModel& model, std::span<const Chance> belief, int action);

// A weight of 1 for every state.
std::vector<Chance> Anywhere(const DiscreteModel& model);

// Refuses an action that is allowed in none of the belief's states.
absl::StatusOr<DiscreteUpdate> UpdateBelief(const DiscreteModel& model,
                                            const DiscreteBelief& belief, int action,
                                            const DiscreteNews& news);

// The value of `DiscreteModel::observed`, if the chances leave no doubt of it.
std::optional<int> SureObserved(const DiscreteModel& model, std::span<const Chance> chances);

}  // namespace fettle
