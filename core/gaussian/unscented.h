// The unscented transform: the line that best fits a function under a Gaussian, from sigma points.

#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "core/gaussian/gaussian.h"

namespace fettle {

// A square root of a covariance: it is the sum of `axes[k] axes[k]'` over `k < rank`, and
// `duals[k] . axes[j]` is 1 where `j` is `k` and 0 elsewhere.
struct SquareRoot {
  int rank = 0;
  Matrix axes{};
  Matrix duals{};
};

SquareRoot FindSquareRoot(const Gaussian& gaussian);

// The same for only the part of the covariance that shows in `direction . s` for these directions.
SquareRoot FindSquareRoot(const Gaussian& gaussian, std::span<const Vector> directions);

// Whether the covariance is symmetric and positive semi-definite, up to the rounding of its entries
// to six digits.
bool HasValidCovariance(const Gaussian& gaussian);

// Under the Gaussian, f(s) is about `mean + slope . (s - its mean)`, with an error of variance
// `residual`.
struct Linearisation {
  double mean = 0;
  Vector slope{};
  double residual = 0;
  int most_curved_axis = 0;  // Of the square root: where a split helps most.
  // The error's loadings on uncorrelated quadratic terms of unit variance.
  std::array<double, kMaxVariables*(kMaxVariables + 1) / 2> curvature{};
};

// The covariance of two functions' errors, under one Gaussian.
double ResidualCovariance(const Linearisation& a, const Linearisation& b);

// The mean is exact for cubics, and the residual for quadratics.
Linearisation Linearise(absl::FunctionRef<double(const Vector&)> function, const Vector& mean,
                        const SquareRoot& root);

// Three narrower Gaussians, spread along one axis of the square root, that together have the same
// moments up to the fifth. `moved` is the share of the variance that goes into their means; past a
// half, the sum has three visible humps.
std::array<Gaussian, 3> Split(const Gaussian& gaussian, const Vector& axis, double moved = 0.5);

}  // namespace fettle
