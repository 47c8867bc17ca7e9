#include "core/expression/quadratic.h"

#include <algorithm>
#include <cmath>

namespace fettle {
namespace {

// Expanding a square leaves its zero eigenvalues about this far off, relative to the diagonal.
constexpr double kRounding = 1e-13;

// Cholesky's method succeeds exactly on definite matrices, so a slightly larger diagonal admits
// the semidefinite ones. Reads and spoils the upper triangle.
bool IsSemidefinite(int size, SquareMatrix& matrix) {
  for (int i = 0; i < size; ++i) matrix[i][i] *= 1 + kRounding;
  for (int i = 0; i < size; ++i) {
    if (!(matrix[i][i] >= 0)) return false;
    for (int j = i + 1; j < size; ++j) {
      if (matrix[i][j] == 0) continue;
      if (matrix[i][i] == 0) return false;
      const double factor = matrix[i][j] / matrix[i][i];
      for (int k = j; k < size; ++k) matrix[j][k] -= factor * matrix[i][k];
    }
  }
  return true;
}

// The greatest of slope * x + square * x^2 for x within `radius` of 0.
double ParabolaPeak(double slope, double square, double radius) {
  if (std::abs(slope) < -2 * square * radius) return slope * slope / (-4 * square);
  return (std::abs(slope) + square * radius) * radius;
}

}  // namespace

VariableSet MovingVariables(std::span<const Interval> box) {
  VariableSet moving;
  for (int i = 0; i < box.size(); ++i) moving[i] = box[i].low < box[i].high;
  return moving;
}

Coordinates Middle(std::span<const Interval> box) {
  Coordinates middle{};
  std::ranges::transform(box, middle.begin(), &Interval::middle);
  return middle;
}

Interval QuadraticRange(const double* quadratic, std::span<const Interval> box) {
  const int variables = box.size();
  Coefficients centred;
  Recentre(variables, quadratic, Middle(box).data(), centred.data());
  Interval range = {centred[0], centred[0]};
  for (int i = 0, k = 1 + variables; i < variables; ++i) {
    const double radius = 0.5 * box[i].width();
    const double square = centred[k++];
    double cross = 0;
    for (int j = i + 1; j < variables; ++j) cross += std::abs(centred[k++]) * 0.5 * box[j].width();
    range.low -= ParabolaPeak(centred[1 + i], -square, radius) + cross * radius;
    range.high += ParabolaPeak(centred[1 + i], square, radius) + cross * radius;
  }
  return range;
}

Curvature QuadraticCurvature(int variables, const double* quadratic, VariableSet moving) {
  const auto bends_towards = [&](double sign) {
    SquareMatrix hessian;
    FillHessian(variables, quadratic, sign, hessian);
    for (int i = 0; i < variables; ++i) {
      if (moving[i]) continue;
      for (int j = 0; j < variables; ++j) hessian[i][j] = hessian[j][i] = 0;
    }
    return IsSemidefinite(variables, hessian);
  };
  return {.convex = bends_towards(1), .concave = bends_towards(-1)};
}

bool IsSumOfSquares(int variables, const double* quadratic) {
  // The constant 1 joins as a last variable.
  SquareMatrix matrix;
  FillHessian(variables, quadratic, 1, matrix);
  for (int i = 0; i < variables; ++i) matrix[i][variables] = quadratic[1 + i];
  matrix[variables][variables] = 2 * quadratic[0];
  return IsSemidefinite(variables + 1, matrix);
}

}  // namespace fettle
