// Solves a continuous POMDP, and checks the value that it reports by simulation.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/solve_options.h"
#include "core/continuous/policy.h"
#include "core/continuous/simulate.h"

namespace fettle {

struct ContinuousSolution {
  std::shared_ptr<const ContinuousPolicy> policy;
  double value = 0;  // At the start, in the model's own terms.
  // Whether simulation has shown `value` to be within 1.5% of what the policy achieves. Always true
  // of a solve that converged.
  bool value_checked = false;
  std::optional<Simulation> check;         // That simulation, if there was time for one.
  std::optional<double> refuted_estimate;  // The policy's own, where `value` is the simulated one.
  StopReason stop_reason = StopReason::kCancelled;
  std::string method;  // "lattice" or "mixture".
  std::string resolution;
  double seconds = 0;
  std::int64_t backups = 0;
  std::vector<std::string> warnings;  // Whole sentences for the user.
};

// Refuses options that `Solve` would refuse, at once.
absl::Status ValidateSolve(const ContinuousModel& model, const SolveOptions& options);

// A limit or a cancellation gives the best policy so far, with its stop reason. Thread-safe.
absl::StatusOr<ContinuousSolution> Solve(std::shared_ptr<const ContinuousModel> model,
                                         const SolveOptions& options, std::stop_token stop,
                                         const OnProgress& on_progress);

}  // namespace fettle
