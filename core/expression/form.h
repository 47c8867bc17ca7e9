// An expression multiplied out into a quadratic and a weighted sum of other terms.

#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/expression/expression.h"
#include "core/expression/quadratic.h"

namespace fettle {

// Coefficients in the order of quadratic.h.
using Quadratic = absl::InlinedVector<double, MonomialCount(4)>;

// A sum this small beside its parts is what rounding leaves of 0, as in 0.1 * 3 - 0.3.
inline double SumOrZero(double a, double b) {
  return std::abs(a + b) < 2e-15 * std::abs(a) ? 0 : a + b;
}

struct Form {
  struct Term {
    double weight;
    Expression expression;
  };

  // Adds `weight` times `other`. Equal terms are joined, and dropped if they cancel.
  void Add(double weight, const Form& other);

  Quadratic quadratic;
  std::vector<Term> terms;
};

// `variables` is at most `kMaxQuadraticVariables`.
Form ToForm(const Expression& expression, int variables);

// The sum, written out.
Expression ToExpression(const Form& form, int variables);

// The node's value, if it is a quadratic too, given that its operands are these.
std::optional<Quadratic> ApplyToQuadratics(const Expression::Node& node, int variables,
                                           std::span<const Quadratic* const> operands);

// 0, 1 or 2.
int Degree(int variables, const Quadratic& quadratic);

}  // namespace fettle
