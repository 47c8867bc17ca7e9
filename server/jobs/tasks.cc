#include "server/jobs/tasks.h"

#include <chrono>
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

absl::StatusOr<Work> PrepareAbstract(const v1::Task::Abstract& task, Registry& registry) {
  FETTLE_ASSIGN_OR_RETURN(const auto system, registry.FindModel(task.model()));
  FETTLE_RETURN_IF_ERROR(system->compiled->ValidateAbstract(task.options()));
  return [system, options = task.options(), &registry](const std::string& /*id*/,
                                                       const JobContext& job) -> Outcome {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    FETTLE_ASSIGN_OR_RETURN(AbstractedModel made, system->compiled->Abstract(options, job));
    made.model.set_name(system->definition.name() + " abstracted");
    if (system->definition.has_step_length()) {
      *made.model.mutable_step_length() = system->definition.step_length();
    }
    FETTLE_ASSIGN_OR_RETURN(ModelEntry entry, MakeModelEntry({.model = std::move(made.model)}, {}));
    v1::TaskResult result;
    v1::AbstractResult& abstract = *result.mutable_abstract();
    FETTLE_ASSIGN_OR_RETURN(*abstract.mutable_model(), registry.AddModel(std::move(entry)));
    abstract.set_resolution(made.resolution);
    abstract.set_seconds(std::chrono::duration<double>(Clock::now() - start).count());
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
    case v1::Task::kAbstract:
      return PrepareAbstract(task.abstract(), registry);
    case v1::Task::KIND_NOT_SET:
      break;
  }
  return FieldError("task", "says nothing to do");
}

}  // namespace fettle::server
