// A discrete POMDP as its author states it, not yet checked. Fields are named as in the API, and
// every `Formula` is the text of an expression of the parameters; an empty one was left out.

#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/discrete/model.h"
#include "core/rules/spec.h"

namespace fettle {

// Its long lists are views, which must outlive it.
struct DiscreteTableSpec {
  struct Rows {
    std::span<const int> sizes;
    std::span<const int> columns;
    std::span<const double> chances;
  };
  struct Action {
    std::string name;
    Rows to;
    std::span<const double> amounts;
    int shows = 0;
  };

  int state_count = 0;
  std::vector<std::string> states;
  std::vector<DiscreteVariable> variables;  // Without their strides.
  int result_count = 0;
  std::vector<std::string> results;
  bool costs = false;
  Rows start;
  std::vector<Action> actions;
  std::vector<Rows> shows;
};

struct DiscreteSpec {
  using Formula = std::string;
  using Row = std::map<std::string, Formula>;
  using Rows = std::map<std::string, Row>;  // By rating.

  struct Rating {
    std::string name;
    Formula cost;
    Formula reward;
  };
  struct Failure {
    std::vector<std::string> when;
    Formula cost;
    Formula reward;
    std::string then;
  };
  struct Action {
    std::string name;
    Formula cost;
    Formula reward;
    Rows to;
    Row cost_in;
    Row reward_in;
  };
  struct Inspection {
    std::string name;
    Formula cost;
    Formula reward;
    Rows shows;
    std::vector<std::string> results;
  };

  std::map<std::string, double> parameters;  // The model's; errors name `parameters.NAME`.
  std::optional<double> discount;            // Left out: 1, which needs a horizon.
  std::optional<int> horizon;
  std::vector<Rating> ratings;
  Row initial;
  Formula cost;
  Formula reward;
  std::optional<Failure> failure;
  std::vector<Action> actions;
  std::vector<Inspection> inspections;  // Left out: one that sees nothing, named "none".
  std::optional<DiscreteTableSpec> table;
  std::string idle;
  RulesSpec rules;
};

}  // namespace fettle
