// The adapter for continuous POMDPs.

#pragma once

#include <memory>

#include "server/kinds/kind.h"

namespace fettle::server {

absl::StatusOr<std::shared_ptr<const CompiledModel>> CompileContinuous(const v1::Model& model);

}  // namespace fettle::server
