// An interval MDP as its author states it, not yet checked. Fields are named as in the API, and
// every `Formula` is the text of an expression; an empty one was left out.

#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/imdp/controls/spec.h"
#include "core/imdp/rows.h"

namespace fettle {

// Amounts that add up over a run. Each list is empty or complete.
struct RewardStructure {
  std::string name;
  std::vector<double> states;
  std::vector<double> choices;
  std::vector<double> transitions;
};

using Labels = std::map<std::string, std::vector<StateIndex>>;

// Numbered states in flat lists, as other tools' files and generated models have them.
struct TableSpec {
  std::vector<int> choice_counts;     // By state.
  std::vector<int> successor_counts;  // By choice.
  std::vector<StateIndex> successors;
  std::vector<double> lower;
  std::vector<double> upper;
  // In place of `lower` and `upper`, as in `BoundsSpec`. A view, since it can be large.
  std::span<const double> coefficients;
  int degree = 0;
  std::vector<std::string> action_names;
  std::vector<int> actions;  // By choice, a position in `action_names`. Empty: none has a name.
  StateIndex start = 0;
  Labels labels;
  std::vector<RewardStructure> rewards;
  bool costs = false;  // Whether `rewards` are to be minimised.
  bool chain = false;
  std::vector<ControlSetSpec> action_controls;  // By action name, in place of the model's.
  std::vector<std::string> state_names;         // Empty: they are only numbered.
  std::string optimistic_rewards;               // Empty: the first of `rewards`.
};

struct IntervalSpec {
  using Formula = std::string;

  // Of the parameters alone.
  struct Amount {
    Formula cost;
    Formula reward;
  };
  struct Transition {
    std::string successor;
    Formula lower;
    Formula upper;  // Left out: the same as `lower`.
    Amount amount;
  };
  struct Action {
    std::string name;
    Amount amount;
    std::vector<Transition> to;
    ControlSetSpec controls;
  };
  struct State {
    std::string name;
    Amount amount;
    std::vector<std::string> labels;
    std::vector<Transition> to;
    std::vector<Action> actions;
  };

  std::map<std::string, double> parameters;  // The model's.
  std::optional<double> discount;
  std::optional<int> horizon;
  ControlSetSpec controls;
  std::vector<State> states;
  std::optional<TableSpec> table;  // In place of `states`.
};

}  // namespace fettle
