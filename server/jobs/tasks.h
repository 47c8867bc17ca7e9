// What each kind of task does.

#pragma once

#include "server/jobs/job_runner.h"
#include "server/registry/registry.h"

namespace fettle::server {

// Finds what the task names and checks its options, so that a bad task is refused and never
// queued. `registry` must outlive the work. `memory_bytes` is what all jobs together may use.
absl::StatusOr<Work> PrepareTask(const v1::Task& task, Registry& registry,
                                 std::size_t memory_bytes);

}  // namespace fettle::server
