// What each kind of task does.

#pragma once

#include "server/jobs/job_runner.h"
#include "server/registry/registry.h"

namespace fettle::server {

// Finds what the task names and checks its options, so that a bad task is refused and never
// queued. `registry` must outlive the work.
absl::StatusOr<Work> PrepareTask(const v1::Task& task, Registry& registry);

}  // namespace fettle::server
