#include "server/kinds/discrete/discrete_kind.h"

#include <cmath>
#include <filesystem>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/simulate.h"
#include "core/discrete/solver/ruled_policy.h"
#include "core/discrete/solver/solve.h"
#include "core/rules/compile.h"
#include "server/formats/discrete/discrete_files.h"
#include "server/formats/discrete/writers.h"
#include "server/kinds/deciders.h"
#include "server/kinds/discrete/discrete_belief.h"
#include "server/kinds/discrete/discrete_spec.h"
#include "server/kinds/discrete/discrete_tracker.h"
#include "server/kinds/rule_messages.h"
#include "server/kinds/saved/forms.h"
#include "server/kinds/solver_messages.h"

namespace fettle::server {
namespace {

constexpr std::size_t kMostNamesInOutline = 1'000;
constexpr std::size_t kBytesPerIndexedName = 48;

absl::StatusOr<Exported> AsExported(absl::StatusOr<Written> written, const ExportOptions& options) {
  if (!written.ok()) return written.status();
  Exported exported;
  v1::File& file = *exported.mutable_files()->add_files();
  file.set_name(std::filesystem::path(options.file_name).filename());
  file.set_content(std::move(written->text));
  for (const std::string& warning : written->warnings) exported.add_warnings(warning);
  return exported;
}

void ListIfFew(const std::vector<std::string>& names,
               google::protobuf::RepeatedPtrField<std::string>& list) {
  if (names.size() <= kMostNamesInOutline) list.Add(names.begin(), names.end());
}

// An infinite bound is none.
template <typename Message>
void WriteBounds(double lower, double upper, Message& message) {
  if (std::isfinite(lower)) message.set_lower(lower);
  if (std::isfinite(upper)) message.set_upper(upper);
}

v1::SolveResult ResultOf(const DiscreteSolution& solution) {
  v1::SolveResult result;
  result.set_value(solution.value);
  WriteBounds(solution.lower, solution.upper, result);
  result.set_terms(TermsOf(solution.policy->model().in_rewards));
  result.set_value_checked(solution.value_checked);
  if (solution.check) *result.mutable_check() = ToCheck(*solution.check);
  for (const std::string& warning : solution.warnings) result.add_warnings(warning);
  result.set_stop_reason(ToProto(solution.stop_reason));
  result.set_seconds(solution.seconds);
  result.set_method("point-based search");
  result.set_resolution(solution.resolution);
  result.set_backups(ToCount(solution.backups));
  return result;
}

class DiscretePolicyAdapter final : public CompiledPolicy {
 public:
  DiscretePolicyAdapter(std::shared_ptr<const DiscretePolicy> policy,
                        std::shared_ptr<const DiscreteBeliefs> beliefs)
      : policy_(std::move(policy)),
        beliefs_(std::move(beliefs)),
        decider_(NewDecider(*beliefs_, policy_.get())) {}

  std::size_t bytes() const override { return policy_->bytes(); }
  const Decider* decider() const override { return decider_.get(); }
  CorePolicy core() const override { return policy_.get(); }

  absl::Status Query(const v1::Query& query, v1::Answer& answer) const override {
    FETTLE_RETURN_IF_ERROR(RefuseIntervalOptions(query));
    const DiscreteModel& model = policy_->model();
    FETTLE_ASSIGN_OR_RETURN(
        const DiscreteUpdate now,
        beliefs_->Follow(query.belief(), query.has_report() ? &query.report() : nullptr));
    FETTLE_RETURN_IF_ERROR(WithinField("belief", CheckStep(now.belief.step, model.horizon)));
    FETTLE_ASSIGN_OR_RETURN(const DiscreteAdvice advice, policy_->Query(now.belief));

    if (query.has_report()) beliefs_->ToProto(now, *answer.mutable_update());
    answer.mutable_alternatives()->Reserve(static_cast<int>(advice.options.size()));
    for (const DiscreteAdvice::Option& option : advice.options) {
      v1::Answer::Alternative& alternative = *answer.add_alternatives();
      alternative.set_action(model.actions[option.action].name);
      alternative.set_inspection(model.inspections[option.inspection].name);
      alternative.set_value(option.value);
    }
    const v1::Answer::Alternative& best = answer.alternatives(0);
    answer.set_action(best.action());
    answer.set_inspection(best.inspection());
    answer.set_value(best.value());
    WriteBounds(advice.lower, advice.upper, answer);
    if (model.rules.max_failure_chance) {
      const int action = advice.options.front().action;
      WriteCap(model.rules, RuledPartsOf(*policy_).terms, action,
               FailureChance(model, now.belief.chances, action), answer);
    }
    if (!advice.guaranteed) {
      answer.set_value_checked(false);
      answer.add_warnings(
          "The belief is unsure of something that this model always knows, such as an age or an "
          "observed variable. The values take that to be revealed by the next step; only the "
          "bounds are proven.");
    }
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
    return ToProto(simulation, TermsOf(policy_->model().in_rewards));
  }

  absl::StatusOr<Exported> Export(const ExportOptions& options) const override {
    if (policy_->model().rules.any()) {
      return absl::FailedPreconditionError(
          "the policy keeps hard rules, for which no format has a place");
    }
    const std::optional<int> horizon = policy_->model().horizon;
    FETTLE_RETURN_IF_ERROR(CheckStep(options.step, horizon));
    const std::string ending = EndingOf(options.file_name);
    if (ending == ".dot") {
      if (options.step > 0) return FieldError("step", "a graph shows every step from the start");
      return AsExported(WritePolicyGraph(*policy_), options);
    }
    if (ending != ".alpha" && ending != ".policy" && ending != ".xml") {
      return FieldError("file_name", "must end in .policy, .xml, .alpha or .dot");
    }
    const auto write = ending == ".alpha" ? WriteAlphaFile : WriteSarsopPolicy;
    return AsExported(write(*policy_, horizon ? options.step : 0, options.memory_bytes), options);
  }

 private:
  std::shared_ptr<const DiscretePolicy> policy_;
  std::shared_ptr<const DiscreteBeliefs> beliefs_;
  std::unique_ptr<const Decider> decider_;
};

class DiscreteModelAdapter final : public CompiledModel {
 public:
  DiscreteModelAdapter(std::shared_ptr<const DiscreteModel> model,
                       std::shared_ptr<const DiscreteBeliefs> beliefs)
      : model_(std::move(model)),
        beliefs_(std::move(beliefs)),
        decider_(NewDecider(*beliefs_, nullptr)) {}

  std::size_t bytes() const override {
    return model_->bytes() + kBytesPerIndexedName * model_->state_names.size();
  }

  const Decider* decider() const override { return decider_.get(); }

  v1::ModelOutline Outline() const override {
    v1::ModelOutline outline;
    outline.set_terms(TermsOf(model_->in_rewards));
    outline.set_discount(model_->discount);
    if (model_->horizon) outline.set_horizon(*model_->horizon);
    outline.set_state_count(model_->states);
    if (model_->variables.empty()) ListIfFew(model_->state_names, *outline.mutable_ratings());
    for (const DiscreteVariable& variable : model_->variables) {
      v1::ModelOutline::Factor& factor = *outline.add_factors();
      factor.set_name(variable.name);
      factor.set_observed(variable.observed);
      ListIfFew(variable.values, *factor.mutable_values());
    }
    for (const DiscreteAction& action : model_->actions) outline.add_actions(action.name);
    if (model_->idle) outline.set_idle(model_->actions[*model_->idle].name);
    if (HasObservations(*model_)) {
      outline.set_observation_count(model_->inspections.front().result_count);
      ListIfFew(model_->inspections.front().results, *outline.mutable_observations());
      return outline;
    }
    std::vector<std::string> names;
    for (const DiscreteInspection& own : model_->inspections) {
      names.push_back(own.name);
      v1::ModelOutline::Inspection& inspection = *outline.add_inspections();
      inspection.set_name(own.name);
      ListIfFew(own.results, *inspection.mutable_results());
    }
    for (const std::string& rule : DescribeRules(model_->rules, beliefs_->action_names(), names))
      outline.add_rules(rule);
    return outline;
  }

  absl::Status Update(const v1::Update& update, v1::UpdatedBelief& updated) const override {
    FETTLE_ASSIGN_OR_RETURN(const DiscreteUpdate now,
                            beliefs_->Follow(update.belief(), &update.report()));
    beliefs_->ToProto(now, updated);
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Tracker>> Track(const v1::Belief& first) const override {
    FETTLE_ASSIGN_OR_RETURN(DiscreteBelief belief, beliefs_->BeliefOf(first));
    return NewTracker(*beliefs_, std::move(belief));
  }

  absl::StatusOr<std::unique_ptr<Tracker>> Resume(const v1::Belief& written) const override {
    FETTLE_ASSIGN_OR_RETURN(DiscreteBelief belief, beliefs_->OwnBeliefOf(written));
    return NewTracker(*beliefs_, std::move(belief));
  }

  absl::StatusOr<std::shared_ptr<const CompiledPolicy>> Restore(
      std::string_view saved) const override {
    FETTLE_ASSIGN_OR_RETURN(auto policy, RestorePolicy(model_, saved));
    return std::make_shared<DiscretePolicyAdapter>(std::move(policy), beliefs_);
  }

  absl::Status ValidateSolve(const v1::SolveOptions& sent) const override {
    FETTLE_RETURN_IF_ERROR(RefuseIntervalOptions(sent));
    FETTLE_ASSIGN_OR_RETURN(const SolveOptions options, FromProto(sent, nullptr));
    return fettle::ValidateSolve(*model_, options);
  }

  absl::StatusOr<Solution> Solve(const v1::SolveOptions& sent,
                                 const JobContext& job) const override {
    FETTLE_ASSIGN_OR_RETURN(const SolveOptions options, FromProto(sent, &job.pool));
    const auto report = [&](const Progress& progress) { job.report(ToProto(progress)); };
    FETTLE_ASSIGN_OR_RETURN(const DiscreteSolution solution,
                            fettle::Solve(model_, options, job.stop, report));
    return Solution{.policy = std::make_shared<DiscretePolicyAdapter>(solution.policy, beliefs_),
                    .result = ResultOf(solution)};
  }

  absl::StatusOr<Exported> Export(const ExportOptions& options) const override {
    FETTLE_RETURN_IF_ERROR(ExpectPomdpName(options));
    FETTLE_RETURN_IF_ERROR(ExpectNoRules(model_->rules));
    return ExportPomdp(*model_, options);
  }

 private:
  std::shared_ptr<const DiscreteModel> model_;
  std::shared_ptr<const DiscreteBeliefs> beliefs_;
  std::unique_ptr<const Decider> decider_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const CompiledModel>> CompileDiscrete(const v1::Model& model,
                                                                     std::size_t memory_bytes) {
  FETTLE_ASSIGN_OR_RETURN(std::shared_ptr<const DiscreteModel> compiled,
                          ToDiscreteModel(model, memory_bytes));
  auto beliefs = std::make_shared<const DiscreteBeliefs>(compiled);
  return std::make_shared<DiscreteModelAdapter>(std::move(compiled), std::move(beliefs));
}

absl::Status ExpectPomdpName(const ExportOptions& options) {
  if (EndingOf(options.file_name) == ".pomdp") return absl::OkStatus();
  return FieldError("file_name", "must end in .yaml or .pomdp for this kind of model");
}

absl::StatusOr<Exported> ExportPomdp(const DiscreteModel& model, const ExportOptions& options) {
  return AsExported(WritePomdp(model, options.memory_bytes), options);
}

}  // namespace fettle::server
