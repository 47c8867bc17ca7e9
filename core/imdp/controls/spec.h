// Controls, and the bounds that depend on them, as the user wrote them.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/expression/quadratic.h"

namespace fettle {

// How far bounds may miss [0, 1], each other, or a sum of 1.
inline constexpr double kBoundsTolerance = 1e-9;

inline constexpr int kMaxControls = kMaxQuadraticVariables;

// Ranges from `min` to `max`, or takes only the listed `values`.
struct ControlSpec {
  std::string name;
  std::optional<double> min;
  std::optional<double> max;
  std::vector<double> values;
};

struct ControlSetSpec {
  std::vector<ControlSpec> controls;
  std::vector<std::string> constraints;  // Comparisons, each of which cuts out a convex set.
  std::string control_cost;              // Empty: none.
};

// The bounds of one row. Bound 2i is the lower bound of successor i, and 2i + 1 its upper bound.
// Either list may be empty. If neither is, a bound's coefficients count where its formula is empty.
struct BoundsSpec {
  std::vector<std::string> formulas;  // One for each bound.
  // `MonomialCount(controls, degree)` for each bound, in the order 1; a, b, c; aa, ab, ac, bb, bc,
  // cc.
  std::vector<double> coefficients;
  int degree = 0;
};

}  // namespace fettle
