// Runs a controller on the system's equations as they are written.

#pragma once

#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/abstraction/policy.h"
#include "core/base/simulation.h"

namespace fettle {

// Plain Monte Carlo from `start`, which is usually the model's. The result depends on the seed, and
// not on the number of threads. `on_progress` gets the result so far, on the calling thread.
absl::StatusOr<Simulation> Simulate(const SystemPolicy& policy, const SystemState& start,
                                    const SimulateOptions& options, std::stop_token stop,
                                    const std::function<void(const Simulation&)>& on_progress);

}  // namespace fettle
