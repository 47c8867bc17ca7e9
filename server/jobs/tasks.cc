#include "server/jobs/tasks.h"

#include <string>
#include <utility>

#include "core/base/errors.h"

namespace fettle::server {
namespace {

using Outcome = absl::StatusOr<v1::TaskResult>;

absl::StatusOr<Work> PrepareSolve(const v1::Task::Solve& task, Registry& registry) {
  FETTLE_ASSIGN_OR_RETURN(const auto model, registry.FindModel(task.model()));
  FETTLE_RETURN_IF_ERROR(model->compiled->ValidateSolve(task.options()));
  return [model, options = task.options(), &registry](const std::string& id,
                                                      const JobContext& job) -> Outcome {
    FETTLE_ASSIGN_OR_RETURN(Solution solution, model->compiled->Solve(options, job));
    PolicyEntry policy = MakePolicyEntry(*model, id, options, std::move(solution));
    v1::TaskResult result;
    *result.mutable_solve() = policy.record.result();
    FETTLE_RETURN_IF_ERROR(registry.AddPolicy(std::move(policy)));
    return result;
  };
}

absl::StatusOr<Work> PrepareSimulate(const v1::Task::Simulate& task, const Registry& registry) {
  FETTLE_ASSIGN_OR_RETURN(const auto policy, registry.FindPolicy(task.policy()));
  FETTLE_RETURN_IF_ERROR(policy->compiled->ValidateSimulate(task.options()));
  return [policy, options = task.options()](const std::string& /*id*/,
                                            const JobContext& job) -> Outcome {
    v1::TaskResult result;
    FETTLE_ASSIGN_OR_RETURN(*result.mutable_simulate(), policy->compiled->Simulate(options, job));
    result.mutable_simulate()->set_policy(policy->record.name());
    return result;
  };
}

}  // namespace

absl::StatusOr<Work> PrepareTask(const v1::Task& task, Registry& registry) {
  switch (task.kind_case()) {
    case v1::Task::kSolve:
      return PrepareSolve(task.solve(), registry);
    case v1::Task::kSimulate:
      return PrepareSimulate(task.simulate(), registry);
    case v1::Task::KIND_NOT_SET:
      break;
  }
  return FieldError("task", "says nothing to do");
}

}  // namespace fettle::server
