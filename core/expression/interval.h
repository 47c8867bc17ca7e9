// Bounds on an expression over a box.
//
// Rounding to nearest is monotone, so the bounds enclose what `Expression::Evaluate` returns. They
// may miss the exact value by its rounding error.

#pragma once

#include <algorithm>
#include <span>

#include "core/expression/expression.h"

namespace fettle {

struct Interval {
  double low = 0;
  double high = 0;

  double width() const { return high - low; }
  double middle() const { return 0.5 * low + 0.5 * high; }
  bool Contains(double x) const { return low <= x && x <= high; }
  bool operator==(const Interval&) const = default;
};

inline Interval operator+(Interval a, Interval b) { return {a.low + b.low, a.high + b.high}; }

// An infinite end stands for numbers without limit, so 0 times it is 0.
inline Interval operator*(double factor, Interval a) {
  if (factor == 0) return {};
  return factor > 0 ? Interval{factor * a.low, factor * a.high}
                    : Interval{factor * a.high, factor * a.low};
}

inline Interval Hull(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

inline Interval operator*(Interval a, Interval b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] = std::minmax(
      {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

// Bounds on the operation's result, wherever it is defined, from those on its `Arity` operands.
Interval Apply(Operation operation, const Interval* operands);

struct Image {
  Interval values;  // Wherever the expression is defined; the ends may be infinite.
  bool surely_defined = true;
};

// `box` is indexed as the expression's variables are.
Image Enclose(const Expression& expression, std::span<const Interval> box);

}  // namespace fettle
