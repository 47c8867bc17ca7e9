// The job that gathers what a report tells, and writes its page.

#pragma once

#include "server/jobs/tasks.h"

namespace fettle::server {

absl::StatusOr<Work> PrepareReport(const v1::ReportTask& task, const TaskResources& resources);

}  // namespace fettle::server
