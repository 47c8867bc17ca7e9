// Solves a discrete POMDP, with proven bounds at every moment.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/simulation.h"
#include "core/base/solve_options.h"
#include "core/discrete/policy.h"

namespace fettle {

// Values are at the start, in the model's own terms.
struct DiscreteSolution {
  std::shared_ptr<const DiscretePolicy> policy;
  // The bound that the policy achieves. Under a cap on the chance of failure it is the mean of
  // `check`, and the bound on that side is infinite.
  double value = 0;
  double lower = 0;
  double upper = 0;
  StopReason stop_reason = StopReason::kCancelled;
  std::string resolution;
  double seconds = 0;
  std::int64_t backups = 0;
  bool value_checked = true;
  std::optional<Simulation> check;
  std::vector<std::string> warnings;
};

// Refuses options that `Solve` would refuse, at once.
absl::Status ValidateSolve(const DiscreteModel& model, const SolveOptions& options);

// A limit or a cancellation gives the best policy so far, with its stop reason. Thread-safe.
absl::StatusOr<DiscreteSolution> Solve(std::shared_ptr<const DiscreteModel> model,
                                       const SolveOptions& options, std::stop_token stop,
                                       const OnProgress& on_progress);

}  // namespace fettle
