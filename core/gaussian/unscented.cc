#include "core/gaussian/unscented.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>
#include <numeric>

namespace fettle {
namespace {

// A variable is a combination of the earlier ones if they explain all but this of its variance.
constexpr double kDependent = 1e-12;

// Three points at 0 and this many sd to each side, weighted 1/6, 2/3 and 1/6, share the normal
// distribution's first five moments.
constexpr double kSigmaPoint = std::numbers::sqrt3;

}  // namespace

// Gram-Schmidt in the covariance's inner product: a Cholesky factor that skips dependent variables
// and yields its inverse on the way.
SquareRoot FindSquareRoot(const Gaussian& gaussian, std::span<const Vector> directions) {
  SquareRoot root;
  for (const Vector& direction : directions) {
    Vector axis = CovarianceWith(gaussian, direction);
    Vector dual = direction;
    double gross_variance = 0;
    for (int i = 0; i < gaussian.size; ++i) {
      gross_variance += direction[i] * direction[i] * gaussian.covariance[i][i];
    }
    for (int k = 0; k < root.rank; ++k) {
      const double overlap = Dot(root.axes[k], direction);
      axis = Moved(axis, -overlap, root.axes[k]);
      dual = Moved(dual, -overlap, root.duals[k]);
    }
    const double variance = Dot(axis, direction);
    if (root.rank == gaussian.size || !(variance > kDependent * gross_variance)) continue;
    root.axes[root.rank] = Scaled(axis, 1 / std::sqrt(variance));
    root.duals[root.rank++] = Scaled(dual, 1 / std::sqrt(variance));
  }
  return root;
}

SquareRoot FindSquareRoot(const Gaussian& gaussian) {
  return FindSquareRoot(gaussian, std::span(kIdentity).first(gaussian.size));
}

bool HasValidCovariance(const Gaussian& gaussian) {
  constexpr double kRounding = 2e-5;
  using Square =
      Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxVariables, kMaxVariables>;
  const Matrix& covariance = gaussian.covariance;
  Square correlation = Square::Identity(gaussian.size, gaussian.size);
  for (int i = 0; i < gaussian.size; ++i) {
    if (covariance[i][i] < 0) return false;
    for (int j = 0; j < i; ++j) {
      const double scale = std::sqrt(covariance[i][i]) * std::sqrt(covariance[j][j]);
      if (std::abs(covariance[i][j] - covariance[j][i]) > kRounding * scale) return false;
      if (covariance[i][j] == 0) continue;
      if (scale == 0) return false;
      correlation(i, j) = covariance[i][j] / scale;
    }
  }
  correlation.diagonal().array() += kRounding;
  return Eigen::LLT<Square, Eigen::Lower>(correlation).info() == Eigen::Success;
}

Linearisation Linearise(absl::FunctionRef<double(const Vector&)> function, const Vector& mean,
                        const SquareRoot& root) {
  const double centre = function(mean);
  Linearisation line = {.mean = centre};
  double largest_bend = 0;
  int terms = 0;
  for (int k = 0; k < root.rank; ++k) {
    const double ahead = function(Moved(mean, kSigmaPoint, root.axes[k]));
    const double behind = function(Moved(mean, -kSigmaPoint, root.axes[k]));
    const double bend = (ahead + behind - 2 * centre) / 6;
    line.mean += bend;
    line.slope = Moved(line.slope, (ahead - behind) / (2 * kSigmaPoint), root.duals[k]);
    line.curvature[terms++] = std::numbers::sqrt2 * bend;
    if (std::abs(bend) > largest_bend) {
      largest_bend = std::abs(bend);
      line.most_curved_axis = k;
    }
  }
  // Points on the axes cannot see a product of two of them.
  for (int k = 1; k < root.rank; ++k) {
    for (int j = 0; j < k; ++j) {
      const auto corner = [&](double along_k, double along_j) {
        return function(Moved(Moved(mean, along_k, root.axes[k]), along_j, root.axes[j]));
      };
      const double twist = (corner(1, 1) - corner(1, -1) - corner(-1, 1) + corner(-1, -1)) / 4;
      line.curvature[terms++] = twist;
      if (std::abs(twist) > 2 * largest_bend) {
        largest_bend = std::abs(twist) / 2;
        line.most_curved_axis = j;
      }
    }
  }
  line.residual = ResidualCovariance(line, line);
  return line;
}

double ResidualCovariance(const Linearisation& a, const Linearisation& b) {
  return std::inner_product(a.curvature.begin(), a.curvature.end(), b.curvature.begin(), 0.0);
}

std::array<Gaussian, 3> Split(const Gaussian& gaussian, const Vector& axis, double moved) {
  std::array<Gaussian, 3> parts = {gaussian, gaussian, gaussian};
  for (int side = -1; side <= 1; ++side) {
    Gaussian& part = parts[side + 1];
    part.weight *= side == 0 ? 2.0 / 3 : 1.0 / 6;
    ShiftAlong(axis, side * kSigmaPoint * std::sqrt(moved), -moved, part);
  }
  return parts;
}

}  // namespace fettle
