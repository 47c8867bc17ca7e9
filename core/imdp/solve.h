// Solves an interval MDP, with proven bounds on the optimum and a policy that achieves one of them.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/solve_options.h"
#include "core/imdp/policy.h"
#include "core/imdp/property.h"

namespace fettle {

// `method` is empty, or "reference" for Ipopt on every pivot of a row with controls.
struct IntervalSolveOptions : SolveOptions {
  std::optional<Property> property;  // Left out: the model's own total.
  bool optimistic = false;           // Nature helps, whatever the property says.
};

// Values are at the start, in the objective's own terms, and may be infinite. They hold whatever
// the stop reason.
struct IntervalSolution {
  std::shared_ptr<const IntervalPolicy> policy;
  double value = 0;  // What the policy guarantees: `lower` if it maximises, or else `upper`.
  double lower = 0;
  double upper = 0;
  StopReason stop_reason = StopReason::kCancelled;
  double seconds = 0;
  std::int64_t backups = 0;
  std::vector<std::string> warnings;  // Whole sentences for the user.
};

// Refuses options that `Solve` would refuse, at once.
absl::Status ValidateSolve(const IntervalModel& model, const IntervalSolveOptions& options);

// A total that is not defined is refused with INVALID_ARGUMENT. The result does not depend on the
// number of threads. Thread-safe.
absl::StatusOr<IntervalSolution> Solve(std::shared_ptr<const IntervalModel> model,
                                       const IntervalSolveOptions& options, std::stop_token stop,
                                       const OnProgress& on_progress);

}  // namespace fettle
