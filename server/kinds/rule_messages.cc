#include "server/kinds/rule_messages.h"

#include <fmt/core.h>

#include "core/base/errors.h"

namespace fettle::server {

RulesSpec ToSpec(const v1::Rules& rules) {
  RulesSpec spec = {.only_every = {rules.only_every().begin(), rules.only_every().end()},
                    .lead_time = {rules.lead_time().begin(), rules.lead_time().end()},
                    .max_failure_chance = rules.max_failure_chance()};
  if (rules.has_inspect()) {
    const v1::Rules::Inspect& inspect = rules.inspect();
    spec.inspect = {inspect.at_least_every(),
                    {inspect.with().begin(), inspect.with().end()},
                    {inspect.restarted_by().begin(), inspect.restarted_by().end()}};
  }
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
    return FieldError("ordered", fmt::format("'{}' has no lead time", belief.ordered()));
  }
  if (belief.due_in() < 0 || belief.due_in() >= lead_time) {
    return FieldError("due_in", fmt::format("must be from 0 to {}, since the step of the order is "
                                            "the first of the lead time",
                                            lead_time - 1));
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

void WriteFailureChance(const Rules& rules, double chance, v1::Answer& answer) {
  answer.set_failure_chance(chance);
  const double cap = rules.max_failure_chance.value_or(1);
  if (chance <= cap) return;
  answer.set_over_cap(true);
  answer.add_warnings(
      fmt::format("No action that is possible now meets the cap of {:g} on the chance of failure. "
                  "This one is the safest, at {:.3g}.",
                  cap, chance));
}

void WarnOfLostRules(const Rules& rules, v1::ExportModelResponse& exported) {
  if (!rules.any()) return;
  exported.add_warnings("The format has no place for hard rules, so the file leaves them out.");
}

}  // namespace fettle::server
