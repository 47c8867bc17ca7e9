// Short ways to write and solve interval MDPs in tests.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/imdp/solve.h"

namespace fettle {

struct Edge {
  StateIndex to;
  double lower;
  double upper = lower;
};

struct Option {
  std::vector<Edge> edges;
  double reward = 0;
};

// `states[s]` lists the choices of state s. The last state is labelled "goal".
TableSpec TableOf(const std::vector<std::vector<Option>>& states);

// Both throw if they are refused.
std::shared_ptr<const IntervalModel> Checked(IntervalSpec spec);
IntervalSolution Solved(IntervalSpec spec, const IntervalSolveOptions& options = {});

// The property of this form about the label "goal", with its directions as in "maxmin".
IntervalSolveOptions Asking(Property::Form form, const std::string& directions);

}  // namespace fettle
