// Solves a stochastic system, with proven bounds on the optimum over all controllers and a
// controller that achieves one of them.

#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/abstraction/policy.h"
#include "core/base/solve_options.h"

namespace fettle {

// Values are at the start, in the model's own terms. They hold whatever the stop reason.
struct SystemSolution {
  std::shared_ptr<const SystemPolicy> policy;
  double value = 0;  // What the policy guarantees: `upper` for a cost, or else `lower`.
  double lower = 0;
  double upper = 0;
  double mean_gap = 0;
  StopReason stop_reason = StopReason::kCancelled;
  std::string method;  // The one that was used.
  double seconds = 0;
  int rounds = 0;  // Grids that were solved.
  std::int64_t backups = 0;
  std::vector<std::string> warnings;  // Whole sentences for the user.
};

// Refuses at once what `Solve` would refuse: bad options, or a first grid that cannot fit in the
// memory limit, with the size that it needs. `method` is empty, "convolution" or "intervals".
absl::Status ValidateSolve(const SystemModel& model, const SolveOptions& options);

// Refines until the gap is met or a limit is reached. For a chance, `gap` is the mean gap, 0.1 by
// default; for a cost it is relative to the value at the start, 0.05 by default. A converged result
// does not depend on the number of threads. Thread-safe.
absl::StatusOr<SystemSolution> Solve(std::shared_ptr<const SystemModel> model,
                                     const SolveOptions& options, std::stop_token stop,
                                     const OnProgress& on_progress);

}  // namespace fettle
