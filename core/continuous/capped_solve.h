// Solves a continuous POMDP that has a cap on the chance of failure.

#pragma once

#include "core/continuous/solve.h"

namespace fettle {

// As `Solve`, which it calls for each price that it tries.
absl::StatusOr<ContinuousSolution> SolveUnderCap(
    const std::shared_ptr<const ContinuousModel>& model, const SolveOptions& options,
    const std::stop_token& stop, const OnProgress& on_progress);

}  // namespace fettle
