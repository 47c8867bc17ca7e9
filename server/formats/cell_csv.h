// A system's controller as CSV, with one line for each cell.

#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "core/abstraction/policy.h"

namespace fettle::server {

// Numbers read back exactly. Refuses at once a text that might not fit in `memory_bytes`.
absl::StatusOr<std::string> WriteCellCsv(const SystemPolicy& policy, int step,
                                         std::size_t memory_bytes);

}  // namespace fettle::server
