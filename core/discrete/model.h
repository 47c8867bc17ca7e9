// A POMDP over numbered states, checked, as its author wrote it.
//
// A step picks an action and one of that action's inspections. It pays the costs of both at the
// state that it is in; the action moves the state; the inspection then shows a result.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/base/sparse_rows.h"
#include "core/rules/rules.h"

namespace fettle {

inline constexpr int kMaxDiscreteStates = 100'000'000;  // And as many results.
inline constexpr int kMaxDiscreteChoices = 100'000;     // Of an action with an inspection.
inline constexpr double kMaxDiscreteAmount = 1e30;

// Every row of chances holds positive weights that sum to 1, in order of index.
struct DiscreteAction {
  std::string name;
  ChanceRows to;              // By state. Empty where the action is not allowed.
  std::vector<double> costs;  // By state, with the state's own cost. Rewards are negated.
  std::vector<int> inspections;

  bool AllowedIn(int state) const { return !to[state].empty(); }
};

struct DiscreteInspection {
  std::string name;  // Empty where it is part of its action, as in a .pomdp file.
  int result_count = 1;
  std::vector<std::string> results;  // Empty if they are only numbered.
  ChanceRows shows;                  // By the state arrived at.
  std::vector<double> costs;         // By the state left. Empty if it is free.
};

// One part of a factored state.
struct DiscreteVariable {
  std::string name;
  std::vector<std::string> values;
  bool observed = false;
  int stride = 1;  // What one more in this variable adds to the state's number.

  int ValueIn(int state) const { return state / stride % static_cast<int>(values.size()); }
};

// Shared as `shared_ptr<const DiscreteModel>`.
struct DiscreteModel {
  int states = 0;
  std::vector<std::string> state_names;  // Empty if they are only numbered.
  bool in_rewards = false;
  double discount = 1;  // Below 1, unless there is a horizon.
  std::optional<int> horizon;
  std::vector<Chance> start;
  std::vector<DiscreteAction> actions;
  std::vector<DiscreteInspection> inspections;
  // By state, numbered from 0: what is always seen of it, at the start too. That is its fully
  // observed variables, and whether it has failed. Empty if nothing is.
  std::vector<int> observed;

  std::vector<DiscreteVariable> variables;  // The observed ones first. Empty unless it is factored.
  std::optional<int> forced_action;  // Set if failure announces itself, as an `observed` of 1.
  // By state: the part of each action's costs that is the state's own, and the part of that which
  // is failure's. Empty for a table, and the second also where nothing fails.
  std::vector<double> state_costs;
  std::vector<double> failure_costs;
  std::vector<bool> failed;  // By state, announced or not. Empty if none fail.
  std::optional<int> idle;   // The action of a step for which none is named.
  Rules rules;

  int ObservedIn(int state) const { return observed.empty() ? 0 : observed[state]; }
  bool FailedIn(int state) const { return forced_action && observed[state] == 1; }
  double CostOf(int action, int inspection, int state) const {
    const std::vector<double>& own = inspections[inspection].costs;
    return actions[action].costs[state] + (own.empty() ? 0 : own[state]);
  }
  double LargestCost() const;  // Of one step, in size.
  std::size_t bytes() const;
};

struct DiscreteBelief {
  std::vector<Chance> chances;  // Like a row of the model.
  int step = 0;
  Counters counters;
};

}  // namespace fettle
