// The stages of a policy, and the choices that are open in each. A stage is a node of the rules'
// schedule at which there is a decision: without rules, a step of the horizon, or the only one.

#pragma once

#include <optional>

#include "core/continuous/model.h"
#include "core/rules/schedule.h"

namespace fettle::mixture {

// The steps that differ by how many are left. An endless horizon has one.
inline int CountSteps(const ContinuousModel& model) { return model.horizon.value_or(1); }
inline int StepOf(const ContinuousModel& model, int step) { return model.horizon ? step : 0; }

inline bool IsForced(const ContinuousModel& model, int action) {
  return model.failure && model.failure->forced_action == action;
}

// Which choices are open in one stage, with or without an announced failure.
struct Gate {
  const ContinuousModel& model;
  Standing standing;

  bool Opens(int action) const {
    if (standing.failed) return IsForced(model, action);
    return !model.rules.keep_time() || model.rules.AllowAction(standing, action);
  }
  bool Opens(int action, int inspection) const {
    return Opens(action) && model.rules.Allow(standing, action, inspection);
  }
};

// Immutable and thread-safe. Must not outlive the model.
class Calendar {
 public:
  explicit Calendar(const ContinuousModel& model)
      : model_(model),
        schedule_(model.rules, model.horizon),
        stages_(model.horizon ? schedule_.NodeOf(*model.horizon) : schedule_.size()) {}

  int stages() const { return stages_; }
  // The stages of one step are neighbours.
  int stages_per_step() const { return stages_ / CountSteps(model_); }

  int StageOf(const Belief& belief) const { return schedule_.NodeOf(belief.step, belief.counters); }

  // Nothing after the last step.
  std::optional<int> Next(int stage, int action, int inspection) const {
    const int next = schedule_.Next(stage, action, inspection);
    return next < stages_ ? std::optional(next) : std::nullopt;
  }

  Gate GateOf(int stage, bool failed) const {
    Gate gate = {model_, model_.rules.keep_time() ? schedule_.StandingOf(stage) : Standing()};
    gate.standing.failed = failed;
    return gate;
  }

 private:
  const ContinuousModel& model_;
  Schedule schedule_;
  int stages_;
};

}  // namespace fettle::mixture
