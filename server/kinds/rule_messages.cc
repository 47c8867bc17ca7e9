#include "server/kinds/rule_messages.h"

#include <fmt/format.h>

#include <cmath>

#include "core/base/errors.h"
#include "server/formats/scalars.h"

namespace fettle::server {
namespace {

// So that a year and 365 days count as the same.
constexpr double kNearlyWhole = 1e-3;

enum class Round { kDown, kUp, kNever };

// Any text but a length of time stays as it is.
absl::StatusOr<std::string> InSteps(const std::string& field, const std::string& text, Round round,
                                    const v1::Model& model) {
  const absl::StatusOr<double> seconds = ParseSeconds(text);
  if (!seconds.ok()) return text;
  if (!model.has_step_length()) {
    return FieldError(
        field, "a length of time needs the model's `step_length`; or give a number of steps");
  }
  const double steps =
      *seconds / (model.step_length().seconds() + 1e-9 * model.step_length().nanos());
  if (std::abs(steps - std::round(steps)) <= kNearlyWhole * steps)
    return fmt::to_string(std::round(steps));
  if (round == Round::kUp) return fmt::to_string(std::ceil(steps));
  if (round == Round::kDown && steps > 1) return fmt::to_string(std::floor(steps));
  return FieldError(
      field, fmt::format("{} is {:.3g} steps, and must be a whole number of them", text, steps));
}

}  // namespace

absl::StatusOr<RulesSpec> ToSpec(const v1::Rules& rules, const v1::Model& model) {
  RulesSpec spec = {.max_failure_chance = rules.max_failure_chance()};
  if (std::string& cap = spec.max_failure_chance; cap.ends_with('%'))
    cap.replace(cap.size() - 1, 1, "/100");
  for (const auto& [action, text] : rules.only_every()) {
    FETTLE_ASSIGN_OR_RETURN(spec.only_every[action],
                            InSteps("rules.only_every." + action, text, Round::kNever, model));
  }
  for (const auto& [action, text] : rules.lead_time()) {
    FETTLE_ASSIGN_OR_RETURN(spec.lead_time[action],
                            InSteps("rules.lead_time." + action, text, Round::kUp, model));
  }
  if (!rules.has_inspect()) return spec;
  const v1::Rules::Inspect& inspect = rules.inspect();
  spec.inspect = {.with = {inspect.with().begin(), inspect.with().end()},
                  .restarted_by = {inspect.restarted_by().begin(), inspect.restarted_by().end()}};
  FETTLE_ASSIGN_OR_RETURN(
      spec.inspect->at_least_every,
      InSteps("rules.inspect.at_least_every", inspect.at_least_every(), Round::kDown, model));
  return spec;
}

absl::StatusOr<Counters> CountersOf(const v1::Belief& belief, const Rules& rules,
                                    std::span<const std::string> actions) {
  if (belief.steps_since_inspection() < 0) {
    return FieldError("steps_since_inspection", "must not be negative");
  }
  Counters counters = {.since_inspection =
                           rules.inspect_every ? belief.steps_since_inspection() : 0};
  if (belief.ordered().empty()) {
    if (belief.due_in() == 0) return counters;
    return FieldError("due_in", "needs `ordered`, to say what is due");
  }
  const absl::StatusOr<int> action = FindName("action", belief.ordered(), actions);
  FETTLE_RETURN_IF_ERROR(WithinField("ordered", action.status()));
  const int lead_time = rules.keep_time() ? rules.actions[*action].lead_time : 0;
  if (lead_time == 0) {
    return FieldError(
        "ordered",
        fmt::format("'{}' has no lead time; name the work that is on order", belief.ordered()));
  }
  if (belief.due_in() < 0 || belief.due_in() > lead_time) {
    return FieldError("due_in", fmt::format("must be from 0 to the lead time, {}", lead_time));
  }
  counters.ordered = *action;
  counters.due_in = belief.due_in();
  return counters;
}

void WriteCounters(const Counters& counters, std::span<const std::string> actions,
                   v1::Belief& belief) {
  belief.set_steps_since_inspection(counters.since_inspection);
  if (counters.ordered == kNoOrder) return;
  belief.set_ordered(actions[counters.ordered]);
  belief.set_due_in(counters.due_in);
}

void WriteCap(const Rules& rules, const CapTerms& terms, int action, double chance,
              v1::Answer& answer) {
  answer.set_failure_chance(chance);
  if (!terms.is_slight()) answer.set_value_checked(false);
  const double cap = rules.max_failure_chance.value_or(1);
  if (chance <= cap) return;
  answer.set_over_cap(true);
  const bool orders = rules.keep_time() && rules.actions[action].orders != kNoOrder;
  answer.add_warnings(
      fmt::format("No action that is possible now meets the cap of {:g} on the chance of failure. "
                  "This one{} is the safest, at {:.3g}.",
                  cap, orders ? ", with the work that it orders," : "", chance));
}

absl::Status ExpectNoRules(const Rules& rules) {
  if (!rules.any()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the format has no place for hard rules; write .yaml, or give --without-rules");
}

}  // namespace fettle::server
