// What each kind of task does.

#pragma once

#include "server/jobs/job_runner.h"
#include "server/registry/registry.h"

namespace fettle::server {

// What tasks work with. It must outlive their work.
struct TaskResources {
  store::Database& database;
  Registry& registry;
  std::size_t memory_bytes;  // What all jobs together may use.
};

// Finds what the task names and checks its options, so that a bad task is refused and never
// queued.
absl::StatusOr<Work> PrepareTask(const v1::Task& task, const TaskResources& resources);

}  // namespace fettle::server
