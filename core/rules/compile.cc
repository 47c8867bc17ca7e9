#include "core/rules/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/errors.h"
#include "core/expression/parse.h"
#include "core/rules/schedule.h"

namespace fettle {
namespace {

class Compiler {
 public:
  Compiler(const RulesSpec& spec, const RuleSubjects& subjects)
      : spec_(spec), subjects_(subjects), symbols_{.parameters = subjects.parameters} {}

  absl::StatusOr<CompiledRules> Run() && {
    if (!spec_.max_failure_chance.empty()) {
      FETTLE_RETURN_IF_ERROR(WithinField("max_failure_chance", ReadCap()));
    }
    if (!spec_.inspect && spec_.only_every.empty() && spec_.lead_time.empty()) {
      return CompiledRules{std::move(rules_)};
    }
    rules_.actions.resize(subjects_.actions.size());
    rules_.forced_action = subjects_.forced_action;
    if (spec_.inspect) FETTLE_RETURN_IF_ERROR(WithinField("inspect", ReadInspect(*spec_.inspect)));
    FETTLE_RETURN_IF_ERROR(
        WithinField("only_every", ReadByAction(spec_.only_every, 1, &Rules::Action::only_every)));
    FETTLE_RETURN_IF_ERROR(
        WithinField("lead_time", ReadByAction(spec_.lead_time, 0, &Rules::Action::lead_time)));
    FETTLE_RETURN_IF_ERROR(ExpectWayOn());
    FETTLE_ASSIGN_OR_RETURN(std::vector<std::string> orders, AddOrders());
    FETTLE_RETURN_IF_ERROR(ExpectFewNodes());
    return CompiledRules{std::move(rules_), std::move(orders)};
  }

 private:
  absl::StatusOr<double> ReadNumber(const std::string& text) const {
    if (text.empty()) return absl::InvalidArgumentError("is missing");
    FETTLE_ASSIGN_OR_RETURN(const Expression expression, ParseExpression(text, symbols_));
    return expression.Evaluate(nullptr);
  }

  absl::StatusOr<int> ReadSteps(const std::string& text, int least) const {
    FETTLE_ASSIGN_OR_RETURN(const double steps, ReadNumber(text));
    const double whole = std::round(steps);
    if (whole >= least && whole <= kMaxRuleNodes && std::abs(steps - whole) < 1e-9) {
      return static_cast<int>(whole);
    }
    return absl::InvalidArgumentError(fmt::format(
        "must be a whole number of steps from {} to {}, not {}", least, kMaxRuleNodes, steps));
  }

  absl::Status ReadCap() {
    if (!subjects_.can_fail) return absl::InvalidArgumentError("needs a `failure` in the model");
    FETTLE_ASSIGN_OR_RETURN(const double cap, ReadNumber(spec_.max_failure_chance));
    if (!(cap >= 1e-12 && cap < 1)) {
      return absl::InvalidArgumentError(
          fmt::format("must be at least 1e-12 and below 1, as 0.01 is for 1%, not {}", cap));
    }
    rules_.max_failure_chance = cap;
    return absl::OkStatus();
  }

  absl::Status ReadInspect(const RulesSpec::Inspect& spec) {
    const absl::StatusOr<int> steps = ReadSteps(spec.at_least_every, 1);
    FETTLE_RETURN_IF_ERROR(WithinField("at_least_every", steps.status()));
    rules_.inspect_every = *steps;
    rules_.counts = spec.with.empty() ? subjects_.sees : std::vector<bool>(subjects_.sees.size());
    for (const std::string& name : spec.with) {
      const absl::StatusOr<int> inspection = FindName("inspection", name, subjects_.inspections);
      FETTLE_RETURN_IF_ERROR(WithinField("with", inspection.status()));
      if (!subjects_.sees[*inspection]) {
        return FieldError("with", fmt::format("'{}' sees nothing", name));
      }
      rules_.counts[*inspection] = true;
    }
    if (std::count(rules_.counts.begin(), rules_.counts.end(), true) == 0) {
      return absl::InvalidArgumentError("the model has no inspection that sees anything");
    }
    for (const std::string& name : spec.restarted_by) {
      const absl::StatusOr<int> action = FindName("action", name, subjects_.actions);
      FETTLE_RETURN_IF_ERROR(WithinField("restarted_by", action.status()));
      if (*action == subjects_.idle) {
        return FieldError(
            "restarted_by",
            fmt::format("'{}' is the idle action, so no inspection would ever fall due", name));
      }
      rules_.actions[*action].restarts_clock = true;
    }
    return absl::OkStatus();
  }

  absl::Status ReadByAction(const std::map<std::string, std::string>& texts, int least,
                            int Rules::Action::* field) {
    for (const auto& [name, text] : texts) {
      const absl::StatusOr<int> action = FindName("action", name, subjects_.actions);
      const absl::StatusOr<int> steps = action.ok() ? ReadSteps(text, least) : action;
      FETTLE_RETURN_IF_ERROR(WithinField(name, steps.status()));
      if (*action == subjects_.idle && *steps > least) {
        return FieldError(name, "is the idle action, which must be possible at every step");
      }
      rules_.actions[*action].*field = *steps;
    }
    return absl::OkStatus();
  }

  absl::Status ExpectWayOn() const {
    if (std::ranges::any_of(rules_.actions, IsAlwaysOpen)) return absl::OkStatus();
    return absl::InvalidArgumentError("leave no action that is possible at every step");
  }

  absl::StatusOr<std::vector<std::string>> AddOrders() {
    std::vector<std::string> names;
    for (int action = 0; action < subjects_.actions.size(); ++action) {
      if (rules_.actions[action].lead_time == 0) continue;
      if (!subjects_.idle) {
        return FieldError("lead_time",
                          "needs an action for the step of the order: name one as `idle`");
      }
      const std::string& name =
          names.emplace_back(std::string(kOrderPrefix) + subjects_.actions[action]);
      if (std::ranges::count(subjects_.actions, name) > 0) {
        return FieldError("lead_time", fmt::format("adds the action '{}', which the model has "
                                                   "already; rename that one",
                                                   name));
      }
      rules_.actions.push_back({.orders = action});
    }
    return names;
  }

  absl::Status ExpectFewNodes() const {
    for (const std::optional<int> horizon : {std::optional<int>(), subjects_.horizon}) {
      const double nodes = Schedule::CountNodes(rules_, horizon);
      const int limit = horizon ? kMaxRuleNodesInHorizon : kMaxRuleNodes;
      if (nodes <= limit) continue;
      return absl::InvalidArgumentError(
          fmt::format("together{} they make {:.0f} situations to plan for, past the limit of {}; "
                      "take longer steps, so that each rule spans fewer",
                      horizon ? " with the horizon" : "", nodes, limit));
    }
    return absl::OkStatus();
  }

  const RulesSpec& spec_;
  const RuleSubjects& subjects_;
  const Symbols symbols_;
  Rules rules_;
};

std::string Steps(int count) { return fmt::format("{} step{}", count, count == 1 ? "" : "s"); }

}  // namespace

absl::StatusOr<std::optional<int>> FindIdle(std::string_view named,
                                            std::span<const std::string> actions,
                                            const std::function<bool(int)>& is_free) {
  if (!named.empty()) {
    const absl::StatusOr<int> action = FindName("action", named, actions);
    if (!action.ok()) return WithinField("idle", action.status());
    return *action;
  }
  std::optional<int> idle;
  for (int action = 0; action < actions.size(); ++action) {
    if (!is_free(action)) continue;
    if (idle) return std::optional<int>();
    idle = action;
  }
  return idle;
}

absl::StatusOr<CompiledRules> CompileRules(const RulesSpec& spec, const RuleSubjects& subjects) {
  absl::StatusOr<CompiledRules> compiled = Compiler(spec, subjects).Run();
  if (!compiled.ok()) return WithinField("rules", compiled.status());
  return compiled;
}

std::vector<std::string> DescribeRules(const Rules& rules, std::span<const std::string> actions,
                                       std::span<const std::string> inspections) {
  std::vector<std::string> phrases;
  if (rules.inspect_every) {
    std::vector<std::string> resets;
    for (std::size_t i = 0; i < inspections.size(); ++i) {
      if (rules.counts[i]) resets.push_back(inspections[i]);
    }
    for (std::size_t a = 0; a < actions.size(); ++a) {
      if (rules.actions[a].restarts_clock) resets.push_back(actions[a]);
    }
    phrases.push_back(fmt::format("{} at least once in {}", fmt::join(resets, " or "),
                                  Steps(*rules.inspect_every)));
  }
  for (std::size_t a = 0; a < rules.actions.size(); ++a) {
    const Rules::Action& rule = rules.actions[a];
    if (rule.only_every > 1)
      phrases.push_back(fmt::format("{} only every {}", actions[a], Steps(rule.only_every)));
    if (rule.lead_time > 0)
      phrases.push_back(fmt::format("{} {} after its order", actions[a], Steps(rule.lead_time)));
  }
  if (rules.max_failure_chance) {
    phrases.push_back(
        fmt::format("a chance of failure of at most {:g} in each step", *rules.max_failure_chance));
  }
  return phrases;
}

}  // namespace fettle
