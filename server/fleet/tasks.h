// The jobs that make assets from tables. Each is as `PrepareTask`.

#pragma once

#include "server/jobs/tasks.h"

namespace fettle::server {

absl::StatusOr<Work> PrepareImport(const v1::ImportTask& task, const TaskResources& resources);
absl::StatusOr<Work> PrepareFleet(const v1::FleetTask& task, const TaskResources& resources);

}  // namespace fettle::server
