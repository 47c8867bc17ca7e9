// Runs a policy on the model as written: the true state moves by the model's own expressions, and
// the policy sees only what the filter makes of the readings.

#pragma once

#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/simulation.h"
#include "core/continuous/policy.h"

namespace fettle {

// Plain Monte Carlo, unless the model `RisksRuin`: then the episodes are guided ones. The result
// depends on the seed, and not on the number of threads.
// `on_progress` gets the result so far, on the calling thread. Stopped before two episodes have
// ended, it returns CANCELLED or DEADLINE_EXCEEDED.
absl::StatusOr<Simulation> Simulate(const ContinuousPolicy& policy, const SimulateOptions& options,
                                    std::stop_token stop,
                                    const std::function<void(const Simulation&)>& on_progress);

}  // namespace fettle
