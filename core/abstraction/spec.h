// A stochastic system as its file states it, not yet checked. Fields are named as in the file, and
// every `Formula` is the text of an expression; an empty one was left out.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/imdp/controls/spec.h"

namespace fettle {

struct SystemSpec {
  using Formula = std::string;

  struct Variable {
    std::string name;
    Formula min;  // Of the parameters alone, like `max`, the start, a box's sides and `exit_cost`.
    Formula max;
    std::optional<int> cells;
    std::string unit;
  };
  struct Normal {
    Formula mean;
    Formula sd;
  };
  // An end that is left out is the range's, and so is a whole side.
  struct Side {
    Formula min;
    Formula max;
  };
  using Box = std::map<std::string, Side>;

  std::map<std::string, double> parameters;  // The model's; errors name `parameters.NAME`.
  std::optional<double> discount;
  std::optional<int> horizon;
  std::vector<Variable> variables;
  std::vector<ControlSpec> controls;
  std::map<std::string, Formula> start;
  std::map<std::string, Normal> next;  // A variable that is left out stays as it is.
  std::vector<Box> reach;
  std::vector<Box> avoid;
  Formula cost;
  Formula reward;  // In place of `cost`. The next two are then taken off it.
  Formula control_cost;
  Formula exit_cost;
};

}  // namespace fettle
