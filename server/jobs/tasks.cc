#include "server/jobs/tasks.h"

#include <chrono>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "server/decision/compare.h"
#include "server/fit/fit.h"
#include "server/fleet/tasks.h"
#include "server/jobs/solving.h"
#include "server/report/report.h"

namespace fettle::server {
namespace {

using Outcome = absl::StatusOr<v1::TaskResult>;

absl::StatusOr<Work> PrepareSolve(const v1::Task::Solve& task, Registry& registry,
                                  std::size_t memory_bytes) {
  FETTLE_ASSIGN_OR_RETURN(const auto model, registry.FindModel(task.model()));
  FETTLE_RETURN_IF_ERROR(model->compiled->ValidateSolve(Within(memory_bytes, task.options())));
  return [model, options = task.options(), memory_bytes, &registry](
             const std::string& id, const JobContext& job) -> Outcome {
    FETTLE_ASSIGN_OR_RETURN(const PolicyEntry policy,
                            SolveToPolicy(*model, id, options, memory_bytes, job));
    v1::TaskResult result;
    *result.mutable_solve() = policy.record.result();
    FETTLE_RETURN_IF_ERROR(Persist(job.stop, [&] { return registry.AddPolicy(policy); }));
    return result;
  };
}

absl::StatusOr<Work> PrepareSimulate(const v1::Task::Simulate& task, Registry& registry) {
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

absl::StatusOr<Work> PrepareAbstract(const v1::Task::Abstract& task, Registry& registry,
                                     std::size_t memory_bytes) {
  FETTLE_ASSIGN_OR_RETURN(const auto system, registry.FindModel(task.model()));
  const v1::AbstractOptions options = Within(memory_bytes, task.options());
  FETTLE_RETURN_IF_ERROR(system->compiled->ValidateAbstract(options));
  return [system, options, &registry](const std::string& /*id*/, const JobContext& job) -> Outcome {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    FETTLE_ASSIGN_OR_RETURN(AbstractedModel made, system->compiled->Abstract(options, job));
    if (job.stop.stop_requested()) return absl::CancelledError("it was cancelled");
    made.model.set_name(system->definition.name() + " abstracted");
    if (system->definition.has_step_length()) {
      *made.model.mutable_step_length() = system->definition.step_length();
    }
    FETTLE_ASSIGN_OR_RETURN(ModelEntry entry, MakeModelEntry({.model = std::move(made.model)}, {}));
    // A cancelled job must leave no model behind.
    if (job.stop.stop_requested()) return absl::CancelledError("it was cancelled");
    v1::TaskResult result;
    v1::AbstractResult& abstract = *result.mutable_abstract();
    FETTLE_ASSIGN_OR_RETURN(*abstract.mutable_model(), registry.AddModel(std::move(entry)));
    abstract.set_resolution(made.resolution);
    abstract.set_seconds(std::chrono::duration<double>(Clock::now() - start).count());
    return result;
  };
}

absl::StatusOr<Work> PrepareFit(const v1::FitTask& task, const TaskResources& resources) {
  FETTLE_RETURN_IF_ERROR(ValidateFit(task, resources));
  return [task, resources](const std::string& /*id*/, const JobContext& job) -> Outcome {
    v1::TaskResult result;
    FETTLE_ASSIGN_OR_RETURN(*result.mutable_fit(), RunFit(task, resources, job));
    return result;
  };
}

absl::StatusOr<Work> PrepareCompare(const v1::CompareTask& task, Registry& registry,
                                    std::size_t memory_bytes) {
  FETTLE_ASSIGN_OR_RETURN(const auto policy, registry.FindPolicy(task.policy()));
  FETTLE_ASSIGN_OR_RETURN(const auto model, registry.FindModel(policy->record.model()));
  FETTLE_RETURN_IF_ERROR(ValidateCompare(*model, *policy, task.options()));
  return [model, policy, options = task.options(), memory_bytes](const std::string& /*id*/,
                                                                 const JobContext& job) -> Outcome {
    v1::TaskResult result;
    FETTLE_ASSIGN_OR_RETURN(*result.mutable_compare(),
                            Compare(*model, *policy, options, memory_bytes, job));
    return result;
  };
}

}  // namespace

absl::StatusOr<Work> PrepareTask(const v1::Task& task, const TaskResources& resources) {
  Registry& registry = resources.registry;
  const std::size_t memory_bytes = resources.memory_bytes;
  switch (task.kind_case()) {
    case v1::Task::kSolve:
      return PrepareSolve(task.solve(), registry, memory_bytes);
    case v1::Task::kSimulate:
      return PrepareSimulate(task.simulate(), registry);
    case v1::Task::kFleet:
      return PrepareFleet(task.fleet(), resources);
    case v1::Task::kImportAssets:
      return PrepareImport(task.import_assets(), resources);
    case v1::Task::kAbstract:
      return PrepareAbstract(task.abstract(), registry, memory_bytes);
    case v1::Task::kFit:
      return PrepareFit(task.fit(), resources);
    case v1::Task::kReport:
      return PrepareReport(task.report(), resources);
    case v1::Task::kCompare:
      return PrepareCompare(task.compare(), registry, memory_bytes);
    case v1::Task::KIND_NOT_SET:
      break;
  }
  return FieldError("task", "says nothing to do");
}

}  // namespace fettle::server
