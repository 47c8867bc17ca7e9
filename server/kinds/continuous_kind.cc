#include "server/kinds/continuous_kind.h"

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/continuous/capped_policy.h"
#include "core/continuous/filter.h"
#include "core/continuous/lattice/discretise.h"
#include "core/continuous/solve.h"
#include "core/rules/compile.h"
#include "server/kinds/continuous_belief.h"
#include "server/kinds/continuous_spec.h"
#include "server/kinds/continuous_tracker.h"
#include "server/kinds/deciders.h"
#include "server/kinds/discrete/discrete_kind.h"
#include "server/kinds/rule_messages.h"
#include "server/kinds/saved/forms.h"
#include "server/kinds/solver_messages.h"

namespace fettle::server {
namespace {

// The belief that was sent, moved on by `report` unless that is null.
absl::StatusOr<UpdatedBelief> Follow(const ContinuousModel& model, const v1::Belief& sent,
                                     const v1::StepReport* report) {
  absl::StatusOr<Belief> belief = FromProto(model, sent);
  if (!belief.ok()) return WithinField("belief", belief.status());
  if (report == nullptr) return UpdatedBelief{.belief = *std::move(belief)};
  const absl::StatusOr<StepReport> step = FromProto(model, *report);
  if (!step.ok()) return WithinField("report", step.status());
  return UpdateBelief(model, *belief, *step);
}

void WriteUpdate(const ContinuousModel& model, const UpdatedBelief& now,
                 v1::UpdatedBelief& message) {
  ToProto(model, now.belief, message);
  message.set_surprise(now.surprise);
}

void WarnIfOutOfRange(const ContinuousModel& model, const Mixture& mixture, v1::Answer& answer) {
  for (int i = 0; i < model.size(); ++i) {
    double mean = 0;
    for (const Gaussian& gaussian : mixture) mean += gaussian.weight * gaussian.mean[i];
    if (mean >= model.range.min[i] && mean <= model.range.max[i]) continue;
    answer.set_value_checked(false);
    answer.add_warnings(fmt::format(
        "The mean of '{}', {:.4g}, is outside the range {:.4g} to {:.4g} that was solved for.",
        model.variable_names[i], mean, model.range.min[i], model.range.max[i]));
  }
}

v1::SolveResult ResultOf(const ContinuousSolution& solution) {
  v1::SolveResult result;
  result.set_value(solution.value);
  result.set_terms(TermsOf(solution.policy->model().in_rewards));
  result.set_value_checked(solution.value_checked);
  if (solution.check) *result.mutable_check() = ToCheck(*solution.check);
  if (solution.refuted_estimate) result.set_refuted_estimate(*solution.refuted_estimate);
  result.set_stop_reason(ToProto(solution.stop_reason));
  result.set_seconds(solution.seconds);
  result.set_method(solution.method);
  result.set_resolution(solution.resolution);
  result.set_backups(ToCount(solution.backups));
  for (const std::string& warning : solution.warnings) result.add_warnings(warning);
  return result;
}

class ContinuousPolicyAdapter final : public CompiledPolicy {
 public:
  explicit ContinuousPolicyAdapter(std::shared_ptr<const ContinuousPolicy> policy)
      : policy_(std::move(policy)), decider_(NewDecider(policy_->model(), policy_.get())) {}

  std::size_t bytes() const override { return policy_->bytes(); }
  const Decider* decider() const override { return decider_.get(); }
  CorePolicy core() const override { return policy_.get(); }

  absl::Status Query(const v1::Query& query, v1::Answer& answer) const override {
    FETTLE_RETURN_IF_ERROR(RefuseIntervalOptions(query));
    const ContinuousModel& model = policy_->model();
    const v1::StepReport* report = query.has_report() ? &query.report() : nullptr;
    FETTLE_ASSIGN_OR_RETURN(const UpdatedBelief now, Follow(model, query.belief(), report));
    FETTLE_ASSIGN_OR_RETURN(const std::vector<Choice> choices, policy_->Query(now.belief));

    if (report != nullptr) WriteUpdate(model, now, *answer.mutable_update());
    answer.set_action(model.action_names[choices.front().action]);
    answer.set_inspection(model.inspection_names[choices.front().inspection]);
    answer.set_value(choices.front().value);
    answer.mutable_alternatives()->Reserve(static_cast<int>(choices.size()));
    for (const Choice& choice : choices) {
      v1::Answer::Alternative& alternative = *answer.add_alternatives();
      alternative.set_action(model.action_names[choice.action]);
      alternative.set_inspection(model.inspection_names[choice.inspection]);
      alternative.set_value(choice.value);
    }
    if (model.rules.max_failure_chance) {
      const int action = choices.front().action;
      WriteCap(model.rules, dynamic_cast<const CappedPolicy&>(*policy_).filter().terms(), action,
               FailureChance(model, now.belief.mixture, action), answer);
    }
    WarnIfOutOfRange(model, now.belief.mixture, answer);
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Save() const override { return SavePolicy(*policy_); }

  absl::Status ValidateSimulate(const v1::SimulateOptions& options) const override {
    FETTLE_RETURN_IF_ERROR(RefuseIntervalOptions(options));
    return FromProto(options, nullptr).status();
  }

  absl::StatusOr<v1::SimulateResult> Simulate(const v1::SimulateOptions& sent,
                                              const JobContext& job) const override {
    const auto simulate = [&](const auto&... run) { return fettle::Simulate(*policy_, run...); };
    FETTLE_ASSIGN_OR_RETURN(const Simulation simulation, RunSimulation(sent, job, simulate));
    v1::SimulateResult result = ToProto(simulation, TermsOf(policy_->model().in_rewards));
    result.set_out_of_range(simulation.out_of_range);
    return result;
  }

 private:
  std::shared_ptr<const ContinuousPolicy> policy_;
  std::unique_ptr<const Decider> decider_;
};

class ContinuousModelAdapter final : public CompiledModel {
 public:
  ContinuousModelAdapter(std::shared_ptr<const ContinuousModel> model,
                         const v1::ContinuousPomdp& definition)
      : model_(std::move(model)),
        decider_(NewDecider(*model_, nullptr)),
        definition_bytes_(definition.SpaceUsedLong()) {
    for (const auto& variable : definition.variables()) units_.push_back(variable.unit());
  }

  // An estimate: a parsed expression takes a node of 16 bytes for every few characters.
  std::size_t bytes() const override { return sizeof(ContinuousModel) + 4 * definition_bytes_; }

  const Decider* decider() const override { return decider_.get(); }

  v1::ModelOutline Outline() const override {
    v1::ModelOutline outline;
    outline.set_terms(TermsOf(model_->in_rewards));
    outline.set_discount(model_->discount);
    if (model_->horizon) outline.set_horizon(*model_->horizon);
    for (int i = 0; i < model_->size(); ++i) {
      v1::ModelOutline::Variable& variable = *outline.add_variables();
      variable.set_name(model_->variable_names[i]);
      variable.set_unit(units_[i]);
      variable.set_min(model_->range.min[i]);
      variable.set_max(model_->range.max[i]);
    }
    for (const std::string& name : model_->action_names) outline.add_actions(name);
    if (model_->idle) outline.set_idle(model_->action_names[*model_->idle]);
    for (int i = 0; i < model_->inspections.size(); ++i) {
      v1::ModelOutline::Inspection& inspection = *outline.add_inspections();
      inspection.set_name(model_->inspection_names[i]);
      inspection.set_gives_reading(model_->inspections[i].kind == Inspection::Kind::kReading);
      for (const std::string& name : model_->inspections[i].result_names)
        inspection.add_results(name);
    }
    for (const std::string& rule :
         DescribeRules(model_->rules, model_->action_names, model_->inspection_names))
      outline.add_rules(rule);
    return outline;
  }

  absl::Status Update(const v1::Update& update, v1::UpdatedBelief& updated) const override {
    FETTLE_ASSIGN_OR_RETURN(const UpdatedBelief now,
                            Follow(*model_, update.belief(), &update.report()));
    WriteUpdate(*model_, now, updated);
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Tracker>> Track(const v1::Belief& first) const override {
    FETTLE_ASSIGN_OR_RETURN(Belief belief, FromProto(*model_, first));
    return NewTracker(*model_, std::move(belief));
  }

  absl::StatusOr<std::unique_ptr<Tracker>> Resume(const v1::Belief& written) const override {
    FETTLE_ASSIGN_OR_RETURN(Belief belief, FromOwnProto(*model_, written));
    return NewTracker(*model_, std::move(belief));
  }

  absl::StatusOr<std::shared_ptr<const CompiledPolicy>> Restore(
      std::string_view saved) const override {
    FETTLE_ASSIGN_OR_RETURN(auto policy, RestorePolicy(model_, saved));
    return std::make_shared<ContinuousPolicyAdapter>(std::move(policy));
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
    FETTLE_ASSIGN_OR_RETURN(const ContinuousSolution solution,
                            fettle::Solve(model_, options, job.stop, report));
    return Solution{.policy = std::make_shared<ContinuousPolicyAdapter>(solution.policy),
                    .result = ResultOf(solution)};
  }

  absl::StatusOr<Exported> Export(const ExportOptions& options) const override {
    FETTLE_RETURN_IF_ERROR(ExpectPomdpName(options));
    FETTLE_RETURN_IF_ERROR(ExpectNoRules(model_->rules));
    FETTLE_ASSIGN_OR_RETURN(const DiscreteModel lattice, Discretise(*model_, options.memory_bytes));
    FETTLE_ASSIGN_OR_RETURN(Exported exported, ExportPomdp(lattice, options));
    exported.add_warnings(
        fmt::format("The file is a lattice of {} states, with readings in bins, so its optimum is "
                    "only near the model's.",
                    lattice.states));
    if (model_->horizon && model_->failure) {
      exported.add_warnings(
          "A failure is paid for by the move that leads to it, even by the last.");
    }
    return exported;
  }

 private:
  std::shared_ptr<const ContinuousModel> model_;
  std::unique_ptr<const Decider> decider_;
  std::size_t definition_bytes_;
  std::vector<std::string> units_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const CompiledModel>> CompileContinuous(const v1::Model& model) {
  ContinuousSpec spec = ToContinuousSpec(model);
  const absl::StatusOr<RulesSpec> rules = ToSpec(model.continuous_pomdp().rules(), model);
  if (!rules.ok()) return WithinKind("continuous_pomdp", rules.status());
  spec.rules = *rules;
  auto compiled = CompileModel(spec);
  if (!compiled.ok()) return WithinKind("continuous_pomdp", compiled.status());
  return std::make_shared<ContinuousModelAdapter>(*std::move(compiled), model.continuous_pomdp());
}

}  // namespace fettle::server
