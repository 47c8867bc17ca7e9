// Polynomials of degree two in a few variables, as flat lists of coefficients.
//
// For variables a, b and c the order is 1; a, b, c; aa, ab, ac, bb, bc, cc. A function's Taylor
// expansion about a point is such a list too, in the offsets from that point.

#pragma once

#include <array>
#include <bitset>
#include <span>

#include "core/expression/interval.h"

namespace fettle {

inline constexpr int kMaxQuadraticVariables = 12;

// How many coefficients a polynomial of degree 0, 1 or 2 has.
constexpr int MonomialCount(int variables, int degree = 2) {
  return 1 + (degree >= 1 ? variables : 0) + (degree >= 2 ? variables * (variables + 1) / 2 : 0);
}

// The position of the product of variables i and j, for i <= j.
constexpr int ProductIndex(int variables, int i, int j) {
  return 1 + variables + i * (2 * variables - i - 1) / 2 + j;
}

// Room for the most variables, so that inner loops allocate nothing.
using Coordinates = std::array<double, kMaxQuadraticVariables>;
using Coefficients = std::array<double, MonomialCount(kMaxQuadraticVariables)>;
using SquareMatrix =
    std::array<std::array<double, kMaxQuadraticVariables + 1>, kMaxQuadraticVariables + 1>;
using VariableSet = std::bitset<kMaxQuadraticVariables>;

// Both hold for an affine function. False means "not shown".
struct Curvature {
  bool convex = true;
  bool concave = true;

  bool affine() const { return convex && concave; }
  bool known() const { return convex || concave; }
  bool operator==(const Curvature&) const = default;
};

inline Curvature operator+(Curvature a, Curvature b) {
  return {a.convex && b.convex, a.concave && b.concave};
}
inline Curvature operator*(double factor, Curvature a) {
  if (factor == 0) return {};
  return factor > 0 ? a : Curvature{a.concave, a.convex};
}

// Writes each monomial's value at `point`.
inline void EvaluateMonomials(int variables, const double* point, double* monomials) {
  *monomials++ = 1;
  for (int i = 0; i < variables; ++i) *monomials++ = point[i];
  for (int i = 0; i < variables; ++i) {
    for (int j = i; j < variables; ++j) *monomials++ = point[i] * point[j];
  }
}

// Writes the same polynomial in the offsets from `centre`. The two lists must not overlap.
inline void Recentre(int variables, const double* quadratic, const double* centre, double* moved) {
  double value = quadratic[0];
  for (int i = 0; i < variables; ++i) moved[1 + i] = quadratic[1 + i];
  for (int i = 0, k = 1 + variables; i < variables; ++i) {
    double slope = 0;
    for (int j = i; j < variables; ++j, ++k) {
      moved[k] = quadratic[k];
      slope += quadratic[k] * centre[j];
      moved[1 + j] += quadratic[k] * centre[i];
    }
    moved[1 + i] += slope;
    value += (quadratic[1 + i] + slope) * centre[i];
  }
  moved[0] = value;
}

// Writes `factor` times the matrix of second derivatives.
inline void FillHessian(int variables, const double* quadratic, double factor,
                        SquareMatrix& hessian) {
  for (int i = 0, k = 1 + variables; i < variables; ++i) {
    hessian[i][i] = 2 * factor * quadratic[k++];
    for (int j = i + 1; j < variables; ++j) hessian[i][j] = hessian[j][i] = factor * quadratic[k++];
  }
}

// The variables along which the box has some width.
VariableSet MovingVariables(std::span<const Interval> box);

Coordinates Middle(std::span<const Interval> box);

// Bounds on the values over the box, exact where no two variables multiply.
Interval QuadraticRange(const double* quadratic, std::span<const Interval> box);

// Along the `moving` variables. Eigenvalues within rounding of 0 count as 0.
Curvature QuadraticCurvature(int variables, const double* quadratic, VariableSet moving);

// Whether the polynomial is a sum of squares of affine functions.
bool IsSumOfSquares(int variables, const double* quadratic);

}  // namespace fettle
