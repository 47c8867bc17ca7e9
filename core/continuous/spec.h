// A continuous POMDP as its file states it, not yet checked. Fields are named as in the file, and
// every `Formula` is the text of an expression; an empty one was left out.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/rules/spec.h"

namespace fettle {

struct ContinuousSpec {
  using Formula = std::string;

  struct Variable {
    std::string name;
    Formula min;  // Of the parameters alone, like `max`, a grade's `below` and the first belief.
    Formula max;
  };
  struct Normal {
    Formula mean;
    Formula sd;
  };
  using NormalByVariable = std::map<std::string, Normal>;
  struct Component {
    double weight = 0;
    NormalByVariable state;
  };
  struct Failure {
    Formula when;
    Formula cost;
    Formula reward;
    std::string then;
  };
  struct Action {
    std::string name;
    Formula cost;
    Formula reward;
    NormalByVariable next;
  };
  struct Grade {
    std::string name;
    Formula below;
  };
  struct Outcome {
    std::string name;
    Formula likelihood;
  };
  struct Inspection {
    std::string name;
    Formula cost;
    Formula reward;
    Formula reads;
    Formula sd;
    std::vector<Grade> grades;
    std::vector<Outcome> outcomes;
  };

  std::map<std::string, double> parameters;  // The model's; errors name `parameters.NAME`.
  std::optional<double> discount;            // Left out: 1, which needs a horizon.
  std::optional<int> horizon;
  std::vector<Variable> variables;
  NormalByVariable initial;
  std::vector<Component> initial_mixture;
  Formula cost;
  Formula reward;
  std::optional<Failure> failure;
  std::vector<Action> actions;
  std::vector<Inspection> inspections;  // Left out: one that sees nothing, named "none".
  std::string idle;
  RulesSpec rules;
};

}  // namespace fettle
