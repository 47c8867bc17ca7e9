// Stochastic systems behind the interface of a kind.

#pragma once

#include "server/kinds/kind.h"

namespace fettle::server {

absl::StatusOr<std::shared_ptr<const CompiledModel>> CompileSystem(const v1::Model& model,
                                                                   std::size_t memory_bytes);

}  // namespace fettle::server
