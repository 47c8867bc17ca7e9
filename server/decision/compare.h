// A comparison of a policy with the usual rules, without gRPC.

#pragma once

#include <cstddef>

#include "fettle/v1/compare.pb.h"
#include "server/registry/entries.h"

namespace fettle::server {

// Refuses at once what `Compare` would refuse.
absl::Status ValidateCompare(const ModelEntry& model, const PolicyEntry& policy,
                             const v1::CompareOptions& sent);

// Where the model has hard rules, it also solves it without them, and stores nothing of that.
absl::StatusOr<v1::CompareResult> Compare(const ModelEntry& model, const PolicyEntry& policy,
                                          const v1::CompareOptions& sent, std::size_t memory_bytes,
                                          const JobContext& job);

}  // namespace fettle::server
