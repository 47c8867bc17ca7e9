#include "server/kinds/system_kind.h"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "core/abstraction/intervals/abstract.h"
#include "core/abstraction/solve.h"
#include "core/base/errors.h"
#include "server/kinds/interval_spec.h"
#include "server/kinds/saved/forms.h"
#include "server/kinds/solver_messages.h"
#include "server/kinds/state_tracker.h"
#include "server/kinds/system_policy.h"
#include "server/kinds/system_spec.h"
#include "server/kinds/system_state.h"

namespace fettle::server {
namespace {

const char* NameOf(SystemModel::Goal goal) {
  if (goal == SystemModel::Goal::kCost) return "total";
  return goal == SystemModel::Goal::kReach ? "reach" : "safety";
}

std::string Describe(const abstraction::Grid& grid) {
  std::string text;
  for (int i = 0; i < grid.size(); ++i)
    text += fmt::format("{}{}", i > 0 ? " x " : "", grid.count(i));
  return text + " cells";
}

v1::SolveResult ResultOf(const SystemSolution& solution) {
  v1::SolveResult result;
  result.set_value(solution.value);
  result.set_lower(solution.lower);
  result.set_upper(solution.upper);
  result.set_mean_gap(solution.mean_gap);
  result.set_terms(TermsOf(solution.policy->model()));
  result.set_value_checked(true);
  result.set_stop_reason(ToProto(solution.stop_reason));
  result.set_seconds(solution.seconds);
  result.set_method(solution.method);
  result.set_resolution(Describe(solution.policy->grid()));
  result.set_backups(ToCount(solution.backups));
  for (const std::string& warning : solution.warnings) result.add_warnings(warning);
  return result;
}

AbstractOptions FromProto(const v1::AbstractOptions& sent, WorkerPool* pool) {
  AbstractOptions options = {.cells = {sent.cells().begin(), sent.cells().end()},
                             .pieces = {sent.pieces().begin(), sent.pieces().end()}};
  if (sent.has_time_limit()) options.limits.seconds = sent.time_limit();
  if (sent.has_memory_limit()) options.limits.memory_bytes = BytesOf(sent.memory_limit());
  options.limits.threads = sent.threads();
  options.limits.pool = pool;
  return options;
}

class SystemModelAdapter final : public CompiledModel {
 public:
  SystemModelAdapter(std::shared_ptr<const SystemModel> model,
                     const v1::StochasticSystem& definition)
      : model_(std::move(model)),
        states_(*model_),
        controls_(definition.controls()),
        definition_bytes_(definition.SpaceUsedLong()) {}

  // An estimate: a parsed expression takes a node of 16 bytes for every few characters.
  std::size_t bytes() const override { return sizeof(SystemModel) + 4 * definition_bytes_; }

  v1::ModelOutline Outline() const override {
    v1::ModelOutline outline;
    outline.set_terms(TermsOf(*model_));
    outline.set_goal(NameOf(model_->goal));
    outline.set_discount(model_->discount);
    if (model_->horizon) outline.set_horizon(*model_->horizon);
    for (const SystemModel::Variable& variable : model_->variables) {
      v1::ModelOutline::Variable& added = *outline.add_variables();
      added.set_name(variable.name);
      added.set_unit(variable.unit);
      added.set_min(variable.range.low);
      added.set_max(variable.range.high);
      added.set_cells(variable.cells);
    }
    for (const SystemModel::Control& control : model_->controls) outline.add_controls(control.name);
    *outline.mutable_control_ranges() = controls_;
    return outline;
  }

  absl::Status Update(const v1::Update& /*update*/, v1::UpdatedBelief& /*updated*/) const override {
    return absl::InvalidArgumentError(
        "the state of a stochastic system is measured, so it has no belief to update");
  }

  absl::StatusOr<std::unique_ptr<Tracker>> Track(const v1::Belief& first) const override {
    return StateTracker<SystemStates>::From(states_, first);
  }

  absl::StatusOr<std::shared_ptr<const CompiledPolicy>> Restore(
      std::string_view saved) const override {
    FETTLE_ASSIGN_OR_RETURN(auto policy, RestorePolicy(model_, saved));
    return Adapt(std::move(policy));
  }

  absl::Status ValidateSolve(const v1::SolveOptions& sent) const override {
    FETTLE_RETURN_IF_ERROR(RefuseIntervalOptions(sent));
    FETTLE_ASSIGN_OR_RETURN(const SolveOptions options, server::FromProto(sent, nullptr));
    return fettle::ValidateSolve(*model_, options);
  }

  absl::StatusOr<Solution> Solve(const v1::SolveOptions& sent,
                                 const JobContext& job) const override {
    FETTLE_ASSIGN_OR_RETURN(const SolveOptions options, server::FromProto(sent, &job.pool));
    const auto report = [&](const Progress& progress) { job.report(ToProto(progress)); };
    FETTLE_ASSIGN_OR_RETURN(const SystemSolution solution,
                            fettle::Solve(model_, options, job.stop, report));
    return Solution{.policy = Adapt(solution.policy), .result = ResultOf(solution)};
  }

  absl::StatusOr<Exported> Export(const ExportOptions& /*options*/) const override {
    return FieldError("file_name",
                      "must end in .yaml for a stochastic system; abstract it for other formats");
  }

  absl::Status ValidateAbstract(const v1::AbstractOptions& sent) const override {
    return fettle::ValidateAbstract(*model_, FromProto(sent, nullptr));
  }

  absl::StatusOr<AbstractedModel> Abstract(const v1::AbstractOptions& sent,
                                           const JobContext& job) const override {
    FETTLE_ASSIGN_OR_RETURN(const Abstraction made,
                            fettle::Abstract(*model_, FromProto(sent, &job.pool), job.stop));
    AbstractedModel abstracted = {.resolution = made.resolution};
    v1::IntervalMdp& mdp = *abstracted.model.mutable_interval_mdp();
    if (made.spec.discount) mdp.set_discount(*made.spec.discount);
    if (made.spec.horizon) mdp.set_horizon(*made.spec.horizon);
    mdp.set_property(made.property);
    if (made.spec.table) ToProto(*made.spec.table, *mdp.mutable_table());
    return abstracted;
  }

 private:
  std::shared_ptr<const SystemModel> model_;
  SystemStates states_;
  ControlMessages controls_;
  std::size_t definition_bytes_;
};

// The first grid must fit by one method at least.
absl::Status CheckGrid(const SystemModel& model, std::size_t memory_bytes) {
  const Limits limits = {.memory_bytes = memory_bytes};
  if (ValidateSolve(model, {.method = "intervals", .limits = limits}).ok()) return absl::OkStatus();
  return ValidateSolve(model, {.limits = limits});
}

}  // namespace

absl::StatusOr<std::shared_ptr<const CompiledModel>> CompileSystem(const v1::Model& model,
                                                                   std::size_t memory_bytes) {
  auto compiled = CompileModel(ToSystemSpec(model));
  FETTLE_RETURN_IF_ERROR(WithinKind("stochastic_system", compiled.ok()
                                                             ? CheckGrid(**compiled, memory_bytes)
                                                             : compiled.status()));
  return std::make_shared<SystemModelAdapter>(*std::move(compiled), model.stochastic_system());
}

}  // namespace fettle::server
