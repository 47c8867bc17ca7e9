// Runs a policy on the model as written: the true state moves by the model's own expressions, and
// the policy sees only what the filter makes of the readings.

#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/budget.h"
#include "core/continuous/policy.h"

namespace fettle {

struct SimulateOptions {
  std::int64_t episodes = 10'000;
  std::uint64_t seed = 0;
  Limits limits;

  absl::Status Validate() const;
};

struct Simulation {
  double mean = 0;  // In the model's own terms.
  double standard_error = 0;
  std::int64_t episodes = 0;  // Fewer than were asked for, if a limit stopped the run.
  double out_of_range = 0;    // The discounted share of steps spent outside the range.
  StopReason stop_reason = StopReason::kConverged;
};

// Plain Monte Carlo. The result depends on the seed, and not on the number of threads.
// `on_progress` gets the result so far, on the calling thread. Stopped before two episodes have
// ended, it returns CANCELLED or DEADLINE_EXCEEDED.
absl::StatusOr<Simulation> Simulate(const ContinuousPolicy& policy, const SimulateOptions& options,
                                    std::stop_token stop,
                                    const std::function<void(const Simulation&)>& on_progress);

}  // namespace fettle
