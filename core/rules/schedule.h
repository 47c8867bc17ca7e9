// The situations that a policy must tell apart, besides the belief: the step, as far as a horizon
// or a turnaround makes it matter, and the rules' counters. Each is a node, and a choice leads from
// one node to the next for sure.
//
// Stored policies list their values by node, so the numbering never changes.

#pragma once

#include <optional>
#include <vector>

#include "core/rules/rules.h"

namespace fettle {

// Immutable. Without rules that keep time, a node is a step of the horizon, or there is only one.
class Schedule {
 public:
  // With a horizon, the step past the last has nodes too. `CountNodes` must be within an int.
  Schedule(Rules rules, std::optional<int> horizon);

  static double CountNodes(const Rules& rules, std::optional<int> horizon);

  const Rules& rules() const { return rules_; }
  int size() const { return times_ * modes_; }

  // Any counters have one: an overdue inspection counts as due. A step must be within the horizon,
  // or just past it.
  int NodeOf(int step, const Counters& counters = {}) const {
    const int time = step < times_ ? step : step % times_;
    return modes_ == 1 ? time : time * modes_ + ModeOf(counters);
  }

  // Its step is the first that has this node.
  Standing StandingOf(int node) const;

  int Next(int node, int action, int inspection) const;

  // The other nodes at which a plan that starts with this choice keeps the rules too, the nearest
  // first: those with more time left to inspect, and, if it restarts the clock, those with less.
  std::vector<int> Freer(int node) const;
  std::vector<int> Tighter(int node, int action, int inspection) const;

 private:
  int ModeOf(const Counters& counters) const;

  Rules rules_;
  int clocks_;  // The values of `since_inspection`, which runs fastest in a node's number.
  int modes_;   // The nodes of one step.
  int times_;
};

// Whether nothing but a forced action or an order that falls due can keep it from being taken.
inline bool IsAlwaysOpen(const Rules::Action& action) {
  return action.only_every == 1 && action.lead_time == 0 && action.orders == kNoOrder;
}

inline Counters After(const Rules& rules, const Counters& counters, int action, int inspection) {
  if (!rules.keep_time()) return counters;
  return rules.AfterInspection(rules.AfterMove(counters, action), inspection);
}

}  // namespace fettle
