// Runs a policy on the model as written, and uses none of the values that the policy claims.

#pragma once

#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/simulation.h"
#include "core/discrete/policy.h"

namespace fettle {

// The result depends on the seed, and not on the number of threads. `on_progress` gets the result
// so far, on the calling thread. Stopped before two episodes have ended, it returns CANCELLED or
// DEADLINE_EXCEEDED.
absl::StatusOr<Simulation> Simulate(const DiscretePolicy& policy, const SimulateOptions& options,
                                    std::stop_token stop,
                                    const std::function<void(const Simulation&)>& on_progress);

}  // namespace fettle
