// The adapter for discrete POMDPs.

#pragma once

#include <memory>

#include "core/discrete/model.h"
#include "server/kinds/kind.h"

namespace fettle::server {

absl::StatusOr<std::shared_ptr<const CompiledModel>> CompileDiscrete(const v1::Model& model,
                                                                     std::size_t memory_bytes);

// Refuses a name that does not end in .pomdp, the one format of other tools for any POMDP.
absl::Status ExpectPomdpName(const ExportOptions& options);
absl::StatusOr<Exported> ExportPomdp(const DiscreteModel& model, const ExportOptions& options);

}  // namespace fettle::server
