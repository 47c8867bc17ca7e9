#include "core/continuous/mixture/component.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "core/gaussian/unscented.h"

namespace fettle::mixture {
namespace {

// A row that changes by less than this across the range is flat.
constexpr double kFlat = 0.02;

struct Row {
  Vector slope{};
  double centre = 0;
};

double DotOverRange(const Vector& a, const Vector& b, const Range& range) {
  double sum = 0;
  for (int i = 0; i < range.size; ++i) sum += (a[i] * range.width(i)) * (b[i] * range.width(i));
  return sum;
}

// Rotations keep the sum of squares. Jacobi's make the rows orthogonal, so that a direction that
// occurs twice leaves one flat row.
Component FromRows(std::vector<Row> rows, const Range& range) {
  constexpr int kSweeps = 4;
  const auto square = [&](const Row& row) { return DotOverRange(row.slope, row.slope, range); };
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t i = 1; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const Row a = rows[j];
        const Row b = rows[i];
        const double angle =
            std::atan2(2 * DotOverRange(a.slope, b.slope, range), square(a) - square(b)) / 2;
        const double cos = std::cos(angle);
        const double sin = std::sin(angle);
        rows[j] = {Moved(Scaled(a.slope, cos), sin, b.slope), cos * a.centre + sin * b.centre};
        rows[i] = {Moved(Scaled(b.slope, cos), -sin, a.slope), cos * b.centre - sin * a.centre};
      }
    }
  }
  std::erase_if(rows, [&](const Row& row) {
    return !(square(row) > kFlat * kFlat && std::isfinite(square(row) + row.centre));
  });
  std::ranges::stable_sort(rows, std::greater(), square);
  Component component = {.rank = std::min(static_cast<int>(rows.size()), kMaxRank)};
  for (int r = 0; r < component.rank; ++r) {
    component.rows[r] = rows[r].slope;
    component.centres[r] = rows[r].centre;
  }
  return component;
}

// Under s' = A s + c + N(0, Q), L s' - m has the mean L A s + L c - m and the covariance L Q L'.
// The new rows are that mean, whitened by a Cholesky factor of I + L Q L'.
Component PullBackUnder(const Component& component, const Action& action, const Gaussian& window,
                        const Range& range) {
  const SquareRoot root = FindSquareRoot(window);
  std::vector<Row> rows(component.rank);
  for (int r = 0; r < component.rank; ++r) rows[r].centre = component.centres[r];
  Vector noise{};
  for (int i = 0; i < range.size; ++i) {
    const Move& move = action.moves[i];
    const Linearisation line = Linearise(std::cref(move.mean), window.mean, root);
    const double sd = move.sd(window.mean);
    noise[i] = sd * sd + line.residual;
    for (int r = 0; r < component.rank; ++r) {
      rows[r].slope = Moved(rows[r].slope, component.rows[r][i], line.slope);
      rows[r].centre -= component.rows[r][i] * (line.mean - Dot(line.slope, window.mean));
    }
  }
  Matrix factor{};
  for (int r = 0; r < component.rank; ++r) {
    for (int q = 0; q <= r; ++q) {
      double entry = -Dot(factor[r], factor[q]);
      for (int i = 0; i < range.size; ++i) {
        entry += component.rows[r][i] * noise[i] * component.rows[q][i];
      }
      factor[r][q] = q < r ? entry / factor[q][q] : std::sqrt(1 + std::max(entry, 0.0));
      if (q == r) break;
      rows[r].slope = Moved(rows[r].slope, -factor[r][q], rows[q].slope);
      rows[r].centre -= factor[r][q] * rows[q].centre;
    }
    rows[r] = {Scaled(rows[r].slope, 1 / factor[r][r]), rows[r].centre / factor[r][r]};
  }
  return FromRows(std::move(rows), range);
}

}  // namespace

double Component::operator()(const Vector& state) const {
  double distance = 0;
  for (int r = 0; r < rank; ++r) distance += std::pow(Dot(rows[r], state) - centres[r], 2);
  return std::exp(-distance / 2);
}

Component Ridge(const Vector& direction, double centre, double sd) {
  return {.rank = 1, .rows = {Scaled(direction, 1 / sd)}, .centres = {centre / sd}};
}

Component Multiply(const Component& a, const Component& b, const Range& range) {
  std::vector<Row> rows;
  for (const Component& factor : {a, b}) {
    for (int r = 0; r < factor.rank; ++r) rows.push_back({factor.rows[r], factor.centres[r]});
  }
  return FromRows(std::move(rows), range);
}

Component PullBack(const Component& component, const Action& action, const Gaussian& window,
                   const Range& range) {
  const Component guess = PullBackUnder(component, action, window, range);
  // Each row acts on the window as a reading with noise of variance 1.
  Gaussian product = window;
  for (int r = 0; r < guess.rank; ++r) {
    const Vector covariance = CovarianceWith(product, guess.rows[r]);
    const double variance = 1 + Dot(covariance, guess.rows[r]);
    ShiftAlong(Scaled(covariance, 1 / variance),
               guess.centres[r] - Dot(guess.rows[r], product.mean), -variance, product);
  }
  product.mean = range.Nearest(product.mean);
  return PullBackUnder(component, action, product, range);
}

}  // namespace fettle::mixture
