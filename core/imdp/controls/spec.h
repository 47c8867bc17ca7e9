// Controls, and the bounds that depend on them, as the user wrote them.

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fettle {

inline constexpr int kMaxControls = 12;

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

// How many coefficients a polynomial of degree 0, 1 or 2 has. They stand in the order
// 1; a, b, c; aa, ab, ac, bb, bc, cc.
constexpr int MonomialCount(int controls, int degree) {
  return 1 + (degree >= 1 ? controls : 0) + (degree >= 2 ? controls * (controls + 1) / 2 : 0);
}

// The bounds of one row. Bound 2i is the lower bound of successor i, and 2i + 1 its upper bound.
// Either list may be empty. If neither is, a bound's coefficients count where its formula is empty.
struct BoundsSpec {
  std::vector<std::string> formulas;  // One for each bound.
  std::vector<double> coefficients;   // `MonomialCount(controls, degree)` for each bound.
  int degree = 0;
};

}  // namespace fettle
