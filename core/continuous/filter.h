// The Gaussian-mixture filter: Bayes' rule for one step of a continuous POMDP.
//
// Exact where moves and readings are linear and their noise is constant. Elsewhere a component is
// split until the unscented transform fits it, and the mixture is then condensed. Thread-safe.

#pragma once

#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "core/continuous/model.h"

namespace fettle {

// No updated belief has more components.
inline constexpr int kMaxBeliefComponents = 12;

// News less likely than this, counting all that is more extreme, is a surprise.
inline constexpr double kSurpriseChance = 1e-5;

// What was done in a step, and what was seen after the move.
struct StepReport {
  int action = 0;
  std::optional<int> inspection;  // Left out: nothing was seen.
  Observation observation;
  bool failed = false;  // Only where the model announces failure; false is news too.
};

struct UpdatedBelief {
  Belief belief;
  bool surprise = false;
};

// The belief after a step. It is always finite. `belief` must have passed `AdmitBelief`, and
// `report` must have passed `ValidateReport`.
UpdatedBelief UpdateBelief(const ContinuousModel& model, const Belief& belief,
                           const StepReport& report);

// What one inspection showed.
struct Finding {
  int inspection = 0;
  Observation observation;
  std::optional<double> sd;  // In place of the gauge's own.
};

// The general form of a step, any part of which may be missing. The findings are independent, given
// the state.
struct Evidence {
  std::optional<int> action;
  std::optional<bool> failed;  // Only where the model announces failure.
  std::span<const Finding> findings;
};

UpdatedBelief Weigh(const ContinuousModel& model, const Belief& belief, const Evidence& evidence);

// Refuses a reading that is not finite, and a failure in a model that does not announce it.
absl::Status ValidateReport(const ContinuousModel& model, const StepReport& report);

// The distribution after the move, before anything is seen. A `tolerance` below the filter's own,
// 1, follows a curved move more closely, unless the filter is already at its most careful.
Mixture Predict(const ContinuousModel& model, const Mixture& mixture, int action,
                double tolerance = 1);

// The chance of being failed after the move. The model must have a failure.
double FailureChance(const ContinuousModel& model, const Mixture& mixture, int action);

}  // namespace fettle
