// Runs a policy on an interval MDP, against a nature that keeps within the bounds.

#pragma once

#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/simulation.h"
#include "core/imdp/policy.h"

namespace fettle {

enum class Nature {
  kAsSolved,  // The worst case; or the best, if the policy was solved with nature's help.
  kRandom,    // At every step, it serves the successors in a new random order.
};

// Plain Monte Carlo, without bias. The result depends on the seed, and not on the number of
// threads. `on_progress` gets the result so far, on the calling thread. Refuses with OUT_OF_RANGE
// a run that has a chance of an infinite total.
absl::StatusOr<Simulation> Simulate(const IntervalPolicy& policy, Nature nature,
                                    const SimulateOptions& options, std::stop_token stop,
                                    const std::function<void(const Simulation&)>& on_progress);

}  // namespace fettle
