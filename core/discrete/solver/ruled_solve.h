// Solves a discrete POMDP that has hard rules.

#pragma once

#include "core/discrete/solver/partition.h"
#include "core/discrete/solver/solve.h"

namespace fettle {

// As `Solve`, for a model without rules.
absl::StatusOr<DiscreteSolution> SolvePlain(std::shared_ptr<const DiscreteModel> model, Atoms atoms,
                                            const SolveOptions& options, std::stop_token stop,
                                            const OnProgress& on_progress);

// As `Solve`, by way of that.
absl::StatusOr<DiscreteSolution> SolveUnderRules(const std::shared_ptr<const DiscreteModel>& model,
                                                 const SolveOptions& options,
                                                 const std::stop_token& stop,
                                                 const OnProgress& on_progress);

}  // namespace fettle
