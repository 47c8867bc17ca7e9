// Solves a discrete POMDP that has hard rules.

#pragma once

#include "core/discrete/solver/solve.h"

namespace fettle {

// As `Solve`, which it calls on the model without rules.
absl::StatusOr<DiscreteSolution> SolveUnderRules(const std::shared_ptr<const DiscreteModel>& model,
                                                 const SolveOptions& options,
                                                 const std::stop_token& stop,
                                                 const OnProgress& on_progress);

}  // namespace fettle
