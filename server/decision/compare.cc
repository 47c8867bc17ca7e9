#include "server/decision/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "core/base/errors.h"
#include "core/decision/compare.h"
#include "server/decision/messages.h"
#include "server/jobs/solving.h"

namespace fettle::server {
namespace {

using decision::Kind;
using decision::RuleSpec;
using Span = v1::MaintenanceRule::Span;

constexpr double kDefaultSeconds = 120;
constexpr double kShareForSolve = 0.5;

// By `Kind`, whose order is the API's.
constexpr std::array kNames = {"policy",         "run to failure",
                               "best fixed age", "best periodic inspection",
                               "own rule",       "policy without rules"};

absl::StatusOr<int> FromProto(const Span& span, const ModelEntry& model) {
  if (!span.has_duration()) return span.steps();
  FETTLE_ASSIGN_OR_RETURN(const double steps, StepsIn(span.duration(), model));
  const int rounded =
      static_cast<int>(std::clamp<double>(std::round(steps), 0, std::numeric_limits<int>::max()));
  if (rounded == 0) return absl::InvalidArgumentError("is less than half of one step");
  if (span.steps() != 0 && span.steps() != rounded)
    return absl::InvalidArgumentError("its steps and its duration differ; give one of them");
  return rounded;
}

absl::StatusOr<RuleSpec> FromProto(const v1::MaintenanceRule& rule, const ModelEntry& model) {
  RuleSpec spec = {
      .action = rule.action(), .inspection = rule.inspection(), .result = rule.result()};
  if (rule.has_reading()) spec.reading = rule.reading();
  const auto read = [&](std::string_view field, const Span& span, std::optional<int>& steps) {
    const absl::StatusOr<int> count = FromProto(span, model);
    if (count.ok()) steps = *count;
    return WithinField(field, count.status());
  };
  if (rule.has_age()) FETTLE_RETURN_IF_ERROR(read("age", rule.age(), spec.age));
  if (rule.has_period()) FETTLE_RETURN_IF_ERROR(read("period", rule.period(), spec.period));
  if (rule.has_first_inspection())
    FETTLE_RETURN_IF_ERROR(read("first_inspection", rule.first_inspection(), spec.first));
  return spec;
}

absl::StatusOr<decision::CompareOptions> FromProto(const v1::CompareOptions& sent,
                                                   const ModelEntry& model,
                                                   const decision::Outline& outline) {
  decision::CompareOptions options = {
      .seed = sent.seed(),
      .limits = {.seconds = sent.has_time_limit() ? sent.time_limit() : kDefaultSeconds,
                 .threads = sent.threads()}};
  if (sent.has_episodes()) options.episodes = sent.episodes();
  if (sent.has_own_rule()) {
    absl::StatusOr<RuleSpec> rule = FromProto(sent.own_rule(), model);
    if (!rule.ok()) return WithinField("own_rule", rule.status());
    options.own_rule = *std::move(rule);
  }
  FETTLE_RETURN_IF_ERROR(SolveOptions{.limits = options.limits}.Validate());
  FETTLE_RETURN_IF_ERROR(decision::ValidateCompare(outline, options));
  return options;
}

void Write(const RuleSpec& spec, const ModelEntry& model, v1::MaintenanceRule& rule) {
  const auto write = [&](int steps, Span& span) {
    span.set_steps(steps);
    if (const auto length = LengthOf(steps, model)) *span.mutable_duration() = *length;
  };
  if (spec.age) write(*spec.age, *rule.mutable_age());
  if (spec.period) write(*spec.period, *rule.mutable_period());
  if (spec.first) write(*spec.first, *rule.mutable_first_inspection());
  if (spec.reading) rule.set_reading(*spec.reading);
  if (!spec.result.empty()) rule.set_result(spec.result);
  rule.set_inspection(spec.inspection);
  rule.set_action(spec.action);
}

std::string Steps(int count) { return fmt::format("{} step{}", count, count == 1 ? "" : "s"); }

std::string AnyOf(std::span<const std::string> names) {
  constexpr std::size_t kMostNamed = 12;
  if (names.size() == 1) return names.front();
  const std::size_t named = std::min(names.size() - 1, kMostNamed);
  const std::size_t left = names.size() - named;
  return fmt::format("{} or {}", fmt::join(names.first(named), ", "),
                     left == 1 ? names.back() : fmt::format("one of {} worse results", left));
}

std::string Describe(const RuleSpec& rule) {
  const std::string at_age = rule.age ? " at an age of " + Steps(*rule.age) : "";
  const std::string waits = rule.waits ? ", in the first turnaround from then on" : "";
  if (!rule.period) return rule.action + at_age + waits;
  const std::string shows = rule.reading ? fmt::format("it reads {:.10g} or {}", *rule.reading,
                                                       rule.falling ? "less" : "more")
                                         : "it shows " + AnyOf(rule.triggers);
  return fmt::format("{} at an age of {}, then every {}; {} when {}{}{}{}", rule.inspection,
                     Steps(*rule.first), rule.period == 1 ? "step" : Steps(*rule.period),
                     rule.action, shows, rule.age ? ", or" : "", at_age, waits);
}

std::string Describe(const decision::Comparison::Row& row, const decision::Outline& outline) {
  if (row.kind == Kind::kPolicy) return "what the policy advises at each step";
  if (row.kind == Kind::kWithoutRules) return "the policy of the same model with no hard rules";
  if (row.kind != Kind::kRunToFailure)
    return row.rule->action.empty() ? "no age pays, so nothing is planned" : Describe(*row.rule);
  if (outline.forced_action)
    return fmt::format("{} when a failure forces it", outline.actions[*outline.forced_action].name);
  return fmt::format("{} after a failure, which is taken to be noticed at once and for nothing",
                     row.rule->action);
}

void Write(const decision::Comparison::Row& row, const ModelEntry& model,
           const decision::Outline& outline, v1::CompareResult::Strategy& strategy) {
  strategy.set_kind(static_cast<v1::CompareResult::Kind>(v1::CompareResult::KIND_POLICY +
                                                         static_cast<int>(row.kind)));
  strategy.set_name(kNames[static_cast<int>(row.kind)]);
  strategy.set_not_applicable(row.not_applicable);
  if (!row.not_applicable.empty()) return;
  strategy.set_description(Describe(row, outline));
  if (row.rule && (row.rule->age || row.rule->period))
    Write(*row.rule, model, *strategy.mutable_rule());
  ToProto(row.cost, outline, *strategy.mutable_cost());
  if (row.extra_cost) ToProto(*row.extra_cost, *strategy.mutable_extra_cost());
  if (row.saving) ToProto(*row.saving, *strategy.mutable_saving());
  strategy.set_cost_per_step(row.cost_per_step);
  if (row.share_over_cap) strategy.set_share_over_cap(*row.share_over_cap);
  strategy.set_breaks_cap(row.share_over_cap > 0);
}

// The same model and options, but no hard rules.
struct Unruled {
  ModelEntry model;
  Solution solution;
  std::unique_ptr<const decision::Process> process;
};

absl::StatusOr<Unruled> SolveWithoutRules(const ModelEntry& model, const PolicyEntry& policy,
                                          const Limits& limits, const JobContext& job) {
  v1::ModelOverrides overrides;
  overrides.set_without_rules(true);
  Unruled unruled;
  FETTLE_ASSIGN_OR_RETURN(
      unruled.model, MakeModelEntry({.model = model.definition}, overrides, limits.memory_bytes));
  v1::SolveOptions options = Within(limits.memory_bytes, policy.record.options());
  const double seconds =
      options.has_time_limit() ? options.time_limit() : SolveOptions().limits.seconds;
  options.set_time_limit(std::min(seconds, kShareForSolve * limits.seconds));
  options.set_threads(limits.threads);
  const auto report = [&](v1::Progress progress) {
    progress.set_phase("solving without the rules");
    job.report(progress);
  };
  FETTLE_ASSIGN_OR_RETURN(unruled.solution,
                          unruled.model.compiled->Solve(options, {job.pool, job.stop, report}));
  FETTLE_ASSIGN_OR_RETURN(unruled.process,
                          ProcessOf(unruled.model, unruled.solution.policy.get(), {}));
  return unruled;
}

void WriteCostOfRules(const decision::Comparison& comparison, const Unruled& unruled,
                      v1::CompareResult& result) {
  if (const std::optional<decision::Estimate>& extra = comparison.rows.back().extra_cost) {
    ToProto({0 - extra->mean, extra->standard_error, 0 - extra->high, 0 - extra->low},
            *result.mutable_cost_of_rules());
  }
  if (unruled.solution.result.stop_reason() != v1::STOP_REASON_CONVERGED) {
    result.add_warnings(
        "The solve without the rules stopped at a limit, so the rules may cost more than is "
        "shown.");
  }
}

}  // namespace

absl::Status ValidateCompare(const ModelEntry& model, const PolicyEntry& policy,
                             const v1::CompareOptions& sent) {
  FETTLE_ASSIGN_OR_RETURN(const auto process, ProcessOf(model, policy.compiled.get(), {}));
  return FromProto(sent, model, process->outline()).status();
}

absl::StatusOr<v1::CompareResult> Compare(const ModelEntry& model, const PolicyEntry& policy,
                                          const v1::CompareOptions& sent, std::size_t memory_bytes,
                                          const JobContext& job) {
  const auto seconds = [start = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  FETTLE_ASSIGN_OR_RETURN(const auto process, ProcessOf(model, policy.compiled.get(), {}));
  const decision::Outline& outline = process->outline();
  FETTLE_ASSIGN_OR_RETURN(decision::CompareOptions options, FromProto(sent, model, outline));
  options.limits.memory_bytes = memory_bytes;
  options.limits.pool = &job.pool;
  std::optional<Unruled> unruled;
  if (outline.rules.any()) {
    FETTLE_ASSIGN_OR_RETURN(unruled, SolveWithoutRules(model, policy, options.limits, job));
  }

  const auto report = [&](std::string_view phase, double fraction) {
    v1::Progress progress;
    progress.set_phase(std::string(phase));
    progress.set_fraction(fraction);
    job.report(progress);
  };
  options.limits.seconds -= seconds();
  FETTLE_ASSIGN_OR_RETURN(const decision::Comparison comparison,
                          decision::Compare(*process, unruled ? unruled->process.get() : nullptr,
                                            options, job.stop, report));
  v1::CompareResult result;
  result.set_policy(policy.record.name());
  result.set_terms(model.record.outline().terms());
  for (const auto& row : comparison.rows) Write(row, model, outline, *result.add_strategies());
  if (unruled) WriteCostOfRules(comparison, *unruled, result);
  for (const std::string& warning : comparison.warnings) result.add_warnings(warning);
  result.set_episodes(ToCount(comparison.episodes));
  result.set_stop_reason(ToProto(comparison.stop_reason));
  result.set_seconds(seconds());
  return result;
}

}  // namespace fettle::server
