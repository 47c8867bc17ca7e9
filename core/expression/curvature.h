// Proofs that an expression is convex or concave over a box.
//
// The rules of disciplined convex programming (Grant, Boyd and Ye, 2006) are tried first, with
// quadratics judged by their matrices however they are written. Then the second derivatives are
// bounded over ever smaller parts of the box.

#pragma once

#include <span>

#include "core/expression/expression.h"
#include "core/expression/interval.h"
#include "core/expression/quadratic.h"

namespace fettle {

// Claims only what it has proved. The expression must be finite all over the box, which has at
// most `kMaxQuadraticVariables` sides.
Curvature FindCurvature(const Expression& expression, std::span<const Interval> box);

// The variables that occur in the expression.
VariableSet VariablesOf(const Expression& expression);

}  // namespace fettle
