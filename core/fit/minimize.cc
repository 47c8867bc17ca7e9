#include "core/fit/minimize.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace fettle::fit {
namespace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

constexpr int kMaxSteps = 200;
constexpr int kMaxHalvings = 12;
constexpr double kLongestMove = 2;
constexpr double kLeastCurvature = 1e-4;

// Changes `curvature` as little as it must to be positive definite, and factors it.
Eigen::LLT<Matrix> Factor(Table& curvature) {
  const int size = static_cast<int>(curvature.size());
  Matrix matrix(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      matrix(i, j) = std::isfinite(curvature[i][j]) ? curvature[i][j] : 0;
    }
    matrix(i, i) = std::max(std::abs(matrix(i, i)), kLeastCurvature);
  }
  Eigen::LLT<Matrix> factor(matrix);
  for (double extra = 1e-7; factor.info() != Eigen::Success && extra < 1e30; extra *= 3) {
    for (int i = 0; i < size; ++i) matrix(i, i) *= 1 + extra;
    factor.compute(matrix);
  }
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) curvature[i][j] = matrix(i, j);
  }
  return factor;
}

Point Solve(const Eigen::LLT<Matrix>& factor, Point right) {
  const Vector solution = factor.solve(Vector(Vector::Map(right.data(), std::ssize(right))));
  std::copy_n(solution.data(), right.size(), right.begin());
  return right;
}

double Dot(const Point& a, const Point& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Newton's step in the coordinates that no bound holds back.
Point FreeStep(const Objective& objective, const Table& curvature, const Point& point,
               const Point& gradient) {
  const auto is_blocked = [&](int i, double move) {
    return move < 0 ? point[i] <= objective.lower[i] : point[i] >= objective.upper[i];
  };
  std::vector<int> free;
  for (int i = 0; i < std::ssize(point); ++i) {
    if (!is_blocked(i, -gradient[i])) free.push_back(i);
  }
  while (true) {
    Point step(point.size());
    if (free.empty()) return step;
    Table part = Select(curvature, free);
    Point downhill;
    for (const int i : free) downhill.push_back(-gradient[i]);
    const Point moves = Solve(Factor(part), downhill);
    for (int i = 0; i < std::ssize(free); ++i) step[free[i]] = moves[i];
    if (std::erase_if(free, [&](int i) { return is_blocked(i, step[i]); }) == 0) return step;
  }
}

// The share of `step`, at most all, that ends at the first bound and is not too long.
double LongestShare(const Objective& objective, const Point& point, const Point& step) {
  double share = 1;
  for (int i = 0; i < std::ssize(point); ++i) {
    const double room = step[i] < 0 ? point[i] - objective.lower[i] : objective.upper[i] - point[i];
    // A little past the bound, so that clamping lands on it exactly.
    if (step[i] != 0)
      share = std::min(share, std::min(room + 1e-9, kLongestMove) / std::abs(step[i]));
  }
  return share;
}

// The BFGS update, with Powell's damping, which keeps the curvature positive definite.
void Learn(const Point& move, Point change, Table& curvature) {
  Point expected;
  for (const Point& row : curvature) expected.push_back(Dot(row, move));
  const double expected_bend = Dot(expected, move);
  if (!(expected_bend > 1e-9)) return;  // The change would be mostly rounding.
  if (const double bend = Dot(change, move); bend < 0.2 * expected_bend) {
    const double weight = 0.8 * expected_bend / (expected_bend - bend);
    for (int i = 0; i < std::ssize(move); ++i)
      change[i] = std::lerp(expected[i], change[i], weight);
  }
  const double bend = Dot(change, move);
  for (int i = 0; i < std::ssize(move); ++i) {
    for (int j = 0; j < std::ssize(move); ++j) {
      curvature[i][j] += change[i] * change[j] / bend - expected[i] * expected[j] / expected_bend;
    }
  }
}

Point Minus(Point a, const Point& b) {
  std::ranges::transform(a, b, a.begin(), std::minus());
  return a;
}

}  // namespace

double Minimize(const Objective& objective, Table curvature, double tolerance, Point& point) {
  double value = objective.value(point);
  if (point.empty() || !std::isfinite(value)) return value;
  Factor(curvature);
  Point gradient = objective.gradient(point);
  for (int steps = 0; steps < kMaxSteps; ++steps) {
    const Point step = FreeStep(objective, curvature, point, gradient);
    const double slope = Dot(step, gradient);
    if (!(-slope / 2 > tolerance)) break;

    Point next = point;
    double share = LongestShare(objective, point, step);
    for (int halvings = 0;; ++halvings) {
      if (halvings == kMaxHalvings) return value;
      for (int i = 0; i < std::ssize(point); ++i) {
        next[i] = std::clamp(point[i] + share * step[i], objective.lower[i], objective.upper[i]);
      }
      const double rise = objective.value(next) - value;
      // A step onto a bound that is very near gains nothing, and must still be taken.
      if (rise <= 1e-4 * share * slope || (halvings == 0 && std::abs(rise) < 1e-3 * tolerance)) {
        value += rise;
        break;
      }
      const double parabola = -slope * share / (2 * (rise - slope * share));
      share *= parabola > 0.1 ? std::min(parabola, 0.5) : 0.1;
    }
    Point next_gradient = objective.gradient(next);
    Learn(Minus(next, point), Minus(next_gradient, gradient), curvature);
    point = std::move(next);
    gradient = std::move(next_gradient);
  }
  return value;
}

Point DifferenceGradient(const Objective& objective, Point point) {
  constexpr double kStep = 1e-4;
  Point gradient;
  for (int i = 0; i < std::ssize(point); ++i) {
    const double middle = point[i];
    const double high = point[i] = std::min(middle + kStep, objective.upper[i]);
    const double above = objective.value(point);
    const double low = point[i] = std::max(middle - kStep, objective.lower[i]);
    gradient.push_back((above - objective.value(point)) / (high - low));
    point[i] = middle;
  }
  return gradient;
}

Table DifferenceCurvature(const Objective& objective, Point point) {
  constexpr double kStep = 3e-3;
  const int size = static_cast<int>(point.size());
  for (int i = 0; i < size; ++i) {
    point[i] = std::clamp(point[i], objective.lower[i] + kStep, objective.upper[i] - kStep);
  }
  const double middle = objective.value(point);
  Table curvature(size, Point(size));
  // Second differences along each axis and each diagonal. In this order the later coordinates,
  // which callers make the dear ones, change least often.
  for (int i = size - 1; i >= 0; --i) {
    for (const double step : {kStep, -kStep}) {
      for (int j = 0; j <= i; ++j) {
        Point moved = point;
        moved[i] = point[i] + step;
        moved[j] = point[j] + step;
        curvature[i][j] += (objective.value(moved) - middle) / (kStep * kStep);
      }
    }
  }
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < i; ++j) {
      curvature[j][i] = curvature[i][j] = (curvature[i][j] - curvature[i][i] - curvature[j][j]) / 2;
    }
  }
  return curvature;
}

Table Select(const Table& table, std::span<const int> kept) {
  Table part;
  for (const int row : kept) {
    part.emplace_back();
    for (const int column : kept) part.back().push_back(table[row][column]);
  }
  return part;
}

Table Inverse(const Table& curvature) {
  Table inverse = curvature;
  if (inverse.empty()) return inverse;
  const Eigen::LLT<Matrix> factor = Factor(inverse);
  for (int i = 0; i < std::ssize(inverse); ++i) {
    Point axis(inverse.size());
    axis[i] = 1;
    inverse[i] = Solve(factor, axis);
  }
  return inverse;
}

double VarianceAlong(const Table& covariance, const Point& gradient) {
  double variance = 0;
  for (int i = 0; i < std::ssize(gradient); ++i)
    variance += gradient[i] * Dot(covariance[i], gradient);
  return variance;
}

}  // namespace fettle::fit
