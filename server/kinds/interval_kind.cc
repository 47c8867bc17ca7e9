#include "server/kinds/interval_kind.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "core/base/errors.h"
#include "core/imdp/solve.h"
#include "server/formats/interval/interval_files.h"
#include "server/formats/interval/property_text.h"
#include "server/kinds/interval_policy.h"
#include "server/kinds/interval_spec.h"
#include "server/kinds/interval_state.h"
#include "server/kinds/solver_messages.h"
#include "server/kinds/state_tracker.h"

namespace fettle::server {
namespace {

// A solve's options, with the property that they or the model name.
struct Request {
  // Says where a property that the model brought is at fault.
  absl::Status Locate(const absl::Status& error) const {
    if (!models_own || property.text.empty() || FieldOf(error) != "property") return error;
    const std::string cause(error.message().substr(std::size("property:")));
    return absl::InvalidArgumentError(
        fmt::format("line {} of the model's properties: {}", property.line, cause));
  }

  IntervalSolveOptions options;
  PropertyFile::Statement property;
  bool models_own = false;
};

std::string CaseName(const IntervalModel& model) {
  const std::optional<ControlCase> hardest = model.HardestCase();
  return hardest ? std::string(NameOf(*hardest)) : "";
}

v1::SolveResult ResultOf(const Request& request, const IntervalSolution& solution) {
  const IntervalModel& model = solution.policy->model();
  v1::SolveResult result;
  result.set_value(solution.value);
  result.set_lower(solution.lower);
  result.set_upper(solution.upper);
  result.set_terms(TermsOf(solution.policy->objective()));
  result.set_value_checked(true);
  result.set_stop_reason(ToProto(solution.stop_reason));
  result.set_seconds(solution.seconds);
  result.set_method(request.options.method.empty() ? "value iteration" : request.options.method);
  result.set_resolution(fmt::format("{} states, {} choices, {} transitions",
                                    model.rows.state_count(), model.rows.row_count(),
                                    model.rows.entry_count()));
  result.set_backups(ToCount(solution.backups));
  for (const std::string& warning : solution.warnings) result.add_warnings(warning);
  result.set_property(request.property.text);
  result.set_control_case(CaseName(model));
  return result;
}

class IntervalModelAdapter final : public CompiledModel {
 public:
  IntervalModelAdapter(IntervalModel model, const v1::IntervalMdp& definition)
      : model_(std::make_shared<const IntervalModel>(std::move(model))),
        states_(*model_),
        controls_(definition.controls()),
        properties_(definition.property()) {}

  std::size_t bytes() const override { return model_->bytes() + properties_.size(); }

  v1::ModelOutline Outline() const override {
    v1::ModelOutline outline;
    outline.set_terms(TermsOf(model_->in_rewards));
    outline.set_discount(model_->discount.value_or(1));
    if (model_->horizon) outline.set_horizon(*model_->horizon);
    for (const std::string& name : model_->action_names) {
      if (!name.empty()) outline.add_actions(name);
    }
    outline.set_state_count(model_->rows.state_count());
    outline.set_choice_count(model_->rows.row_count());
    outline.set_transition_count(model_->rows.entry_count());
    for (const auto& [name, states] : model_->labels) outline.add_labels(name);
    for (const std::string& name : states_.controls()) outline.add_controls(name);
    if (controls_.size() == outline.controls_size()) *outline.mutable_control_ranges() = controls_;
    outline.set_control_case(CaseName(*model_));
    return outline;
  }

  absl::Status Update(const v1::Update& /*update*/, v1::UpdatedBelief& /*updated*/) const override {
    return absl::InvalidArgumentError(
        "the state of an interval MDP is seen, so it has no belief to update");
  }

  absl::StatusOr<std::unique_ptr<Tracker>> Track(const v1::Belief& first) const override {
    return StateTracker<IntervalStates>::From(states_, first);
  }

  absl::StatusOr<std::shared_ptr<const CompiledPolicy>> Restore(
      std::string_view saved) const override {
    IntervalQuestion question;
    FETTLE_ASSIGN_OR_RETURN(IntervalPlan plan, RestorePlan(*model_, saved, question));
    v1::SolveOptions asked;
    asked.set_property(question.property);
    FETTLE_ASSIGN_OR_RETURN(const Request request, RequestOf(asked, nullptr));
    FETTLE_ASSIGN_OR_RETURN(Objective objective,
                            MakeObjective(*model_, request.options.property, question.optimistic));
    return Adapt(std::make_shared<IntervalPolicy>(model_, std::move(objective), std::move(plan)),
                 std::move(question));
  }

  absl::Status ValidateSolve(const v1::SolveOptions& sent) const override {
    FETTLE_ASSIGN_OR_RETURN(const Request request, RequestOf(sent, nullptr));
    return request.Locate(fettle::ValidateSolve(*model_, request.options));
  }

  absl::StatusOr<Solution> Solve(const v1::SolveOptions& sent,
                                 const JobContext& job) const override {
    FETTLE_ASSIGN_OR_RETURN(const Request request, RequestOf(sent, &job.pool));
    const auto report = [&](const Progress& progress) { job.report(ToProto(progress)); };
    FETTLE_ASSIGN_OR_RETURN(const IntervalSolution solution,
                            fettle::Solve(model_, request.options, job.stop, report));
    return Solution{.policy = Adapt(solution.policy, {sent.property(), sent.optimistic()}),
                    .result = ResultOf(request, solution)};
  }

  absl::StatusOr<Exported> Export(const ExportOptions& options) const override {
    return WriteIntervalFiles(*model_, properties_, options.file_name);
  }

 private:
  absl::StatusOr<Request> RequestOf(const v1::SolveOptions& sent, WorkerPool* pool) const {
    FETTLE_ASSIGN_OR_RETURN(const SolveOptions common, FromProto(sent, pool));
    Request request = {.options = {common, std::nullopt, sent.optimistic()},
                       .models_own = sent.property().empty()};
    const PropertyFile file = SplitProperties(request.models_own ? properties_ : sent.property());
    if (!request.models_own && file.properties.size() != 1)
      return FieldError("property", "give exactly one");
    if (file.properties.empty()) return request;

    request.property = file.properties.front();
    absl::StatusOr<Property> property = ParseProperty(request.property.text, file);
    FETTLE_RETURN_IF_ERROR(request.Locate(WithinField("property", property.status())));
    request.options.property = *std::move(property);
    return request;
  }

  std::shared_ptr<const IntervalModel> model_;
  IntervalStates states_;
  ControlMessages controls_;
  std::string properties_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const CompiledModel>> CompileInterval(const v1::Model& model) {
  absl::StatusOr<IntervalModel> compiled = fettle::Compile(ToIntervalSpec(model));
  if (!compiled.ok()) return WithinKind("interval_mdp", compiled.status());
  return std::make_shared<IntervalModelAdapter>(*std::move(compiled), model.interval_mdp());
}

}  // namespace fettle::server
