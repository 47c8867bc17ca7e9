// From the API's message for a discrete POMDP to the core's model.

#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/base/worker_pool.h"
#include "core/discrete/model.h"
#include "fettle/v1/model.pb.h"

namespace fettle::server {

// An error's path starts inside `model`.
absl::StatusOr<std::shared_ptr<const DiscreteModel>> ToDiscreteModel(
    const v1::Model& model, std::size_t memory_bytes = kUnlimitedBytes);

}  // namespace fettle::server
