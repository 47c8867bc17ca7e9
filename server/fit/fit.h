// The job that fits a model to uploaded records.

#pragma once

#include "absl/status/statusor.h"
#include "fettle/v1/fit.pb.h"

namespace fettle::server {

struct JobContext;
struct TaskResources;

// Checks the options, and that the records are there.
absl::Status ValidateFit(const v1::FitTask& task, const TaskResources& resources);

// Also stores the model, if it has no blanks.
absl::StatusOr<v1::FitResult> RunFit(const v1::FitTask& task, const TaskResources& resources,
                                     const JobContext& job);

}  // namespace fettle::server
