// Interval MDPs as a kind of model.

#pragma once

#include <memory>

#include "server/kinds/kind.h"

namespace fettle::server {

absl::StatusOr<std::shared_ptr<const CompiledModel>> CompileInterval(const v1::Model& model);

}  // namespace fettle::server
