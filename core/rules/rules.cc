#include "core/rules/rules.h"

#include <algorithm>
#include <limits>

namespace fettle {
namespace {

// The share by which rounding may part two chances that are the same.
constexpr double kAlike = 1e-9;

bool OnItsStep(const Rules::Action& action, long step) { return step % action.only_every == 0; }

}  // namespace

bool Rules::AllowAction(const Standing& standing, int action) const {
  if (!keep_time()) return true;
  if (standing.failed && forced_action) return action == forced_action;
  const Counters& counters = standing.counters;
  const bool on_order = counters.ordered != kNoOrder;
  // An order that has missed its turnaround waits for the next.
  if (on_order && counters.due_in == 0 && OnItsStep(actions[counters.ordered], standing.step))
    return action == counters.ordered;
  const Action& rule = actions[action];
  if (rule.orders == kNoOrder) return rule.lead_time == 0 && OnItsStep(rule, standing.step);
  const Action& ordered = actions[rule.orders];
  return !on_order && OnItsStep(ordered, long{standing.step} + ordered.lead_time);
}

bool Rules::AllowInspection(const Counters& counters, int action, int inspection) const {
  return !inspect_every || counters.since_inspection < *inspect_every - 1 || counts[inspection] ||
         actions[action].restarts_clock;
}

Counters Rules::AfterMove(Counters counters, int action) const {
  if (!keep_time()) return counters;
  const Action& rule = actions[action];
  if (rule.restarts_clock) {
    counters.since_inspection = 0;
  } else if (inspect_every && counters.since_inspection < std::numeric_limits<int>::max()) {
    ++counters.since_inspection;
  }
  if (rule.orders != kNoOrder && counters.ordered == kNoOrder) {
    counters.ordered = rule.orders;
    counters.due_in = actions[rule.orders].lead_time;
  }
  if (action == counters.ordered) counters.ordered = kNoOrder;
  counters.due_in = counters.ordered == kNoOrder ? 0 : std::max(0, counters.due_in - 1);
  return counters;
}

Counters Rules::AfterInspection(Counters counters, int inspection) const {
  if (inspect_every && counts[inspection]) counters.since_inspection = 0;
  return counters;
}

std::optional<int> Rules::OrderFor(int action) const {
  const auto order = std::ranges::find(actions, action, &Action::orders);
  return order == actions.end() ? std::nullopt : std::optional<int>(order - actions.begin());
}

double AdmittedChance(double cap, std::span<const double> chances) {
  const double least = std::ranges::min(chances);
  return least <= cap ? cap : least * (1 + kAlike);
}

}  // namespace fettle
