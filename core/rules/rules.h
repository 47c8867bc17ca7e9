// A POMDP's hard rules, whatever its kind: which choices are open, given what is known for sure.
//
// An action with a lead time is ordered by an action of its own, which passes the step as the idle
// action does. When the time is up the ordered action must be taken, and only then may it be.

#pragma once

#include <optional>
#include <span>
#include <vector>

namespace fettle {

inline constexpr int kNoOrder = -1;

// The part of a belief that the rules keep. All of it stays 0 where no rule needs it.
struct Counters {
  int since_inspection = 0;  // Moves since the last one that counts.
  int ordered = kNoOrder;    // The action on order.
  int due_in = 0;            // Moves before it is due.

  bool operator==(const Counters&) const = default;
};

// All that decides which choices are open, but for the cap.
struct Standing {
  int step = 0;  // How many moves lie behind.
  Counters counters;
  bool failed = false;  // Announced.
};

// The default has no rules, and suits any model.
struct Rules {
  struct Action {
    int only_every = 1;
    int lead_time = 0;
    int orders = kNoOrder;  // For an order: the action that it orders.
    bool restarts_clock = false;
  };

  std::vector<Action> actions;  // Empty unless some rule keeps time.
  std::optional<int> forced_action;
  std::optional<int> inspect_every;
  std::vector<bool> counts;  // By inspection, under `inspect_every`.
  std::optional<double> max_failure_chance;

  bool keep_time() const { return !actions.empty(); }
  bool any() const { return keep_time() || max_failure_chance; }

  // Some action is always allowed, with some inspection. Without rules that keep time these say
  // yes, so the caller sees to a forced action.
  bool AllowAction(const Standing& standing, int action) const;
  bool AllowInspection(const Counters& counters, int action, int inspection) const;
  bool Allow(const Standing& standing, int action, int inspection) const {
    return !keep_time() || (AllowAction(standing, action) &&
                            AllowInspection(standing.counters, action, inspection));
  }

  // These follow what happened, whether or not it was allowed. A step is a move, then inspections.
  Counters AfterMove(Counters counters, int action) const;
  Counters AfterInspection(Counters counters, int inspection) const;

  // The action that orders this one, if it has a lead time.
  std::optional<int> OrderFor(int action) const;
};

// Of the chances of failure under each open action, the greatest that the cap admits: the cap
// itself, or the least of them if none meets it. Chances that are alike count as equal.
double AdmittedChance(double cap, std::span<const double> chances);

}  // namespace fettle
