// Bounds on an expression over a box.
//
// Rounding to nearest is monotone, so the bounds enclose what `Expression::Evaluate` returns. They
// may miss the exact value by its rounding error.

#pragma once

#include <span>

#include "core/expression/expression.h"

namespace fettle {

struct Interval {
  double low = 0;
  double high = 0;

  double width() const { return high - low; }
  double middle() const { return 0.5 * low + 0.5 * high; }
  bool Contains(double x) const { return low <= x && x <= high; }
};

struct Enclosure {
  Interval values;  // Wherever the expression is defined; the ends may be infinite.
  bool surely_defined = true;
};

// `box` is indexed as the expression's variables are.
Enclosure Enclose(const Expression& expression, std::span<const Interval> box);

}  // namespace fettle
