// Bounds on an expression over a box that keep its slope, and pay for rounding.
//
// This is affine arithmetic with one shared error term. The error shrinks with the square of the
// box's size, where the slack of plain intervals shrinks only with the size.

#pragma once

#include <array>
#include <span>

#include "core/expression/expression.h"
#include "core/expression/interval.h"
#include "core/expression/quadratic.h"

namespace fettle {

// Let t[j] run from -1 to 1 across side j of the box. Wherever the expression is defined, its exact
// value lies in `range`, and within `error` of `centre` plus the sum of `rises[j] * t[j]`.
struct AffineForm {
  // Narrows the range to `known`, and drops the slope if the range alone says more.
  void Restrict(Interval known);

  Interval range;  // An end that the arithmetic gives exactly is not widened. May be infinite.
  double centre = 0;
  double error = 0;
  std::array<double, kMaxQuadraticVariables> rises{};
};

// `box` is indexed as the expression's variables are. Thread-safe.
AffineForm EncloseAffine(const Expression& expression, std::span<const Interval> box);

// Adds `term` to `sum`. Both are forms over one box of `sides` sides.
void AddAffine(const AffineForm& term, int sides, AffineForm& sum);

}  // namespace fettle
