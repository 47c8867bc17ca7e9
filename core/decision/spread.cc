#include "core/decision/spread.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/gaussian/normal.h"

namespace fettle::decision {
namespace {

constexpr int kQuantileBits = 40;

// A quantile's error is read from those this many errors of its level away, which smooths it.
constexpr double kErrorsAway = 2;

double SdOf(const Gaussian& component, int variable) {
  return std::sqrt(std::max(0.0, component.covariance[variable][variable]));
}

double QuantileOf(const Mixture& mixture, int variable, double level) {
  // It lies between the components' own.
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  const double z = NormalQuantile(level);
  for (const Gaussian& component : mixture) {
    const double own = component.mean[variable] + z * SdOf(component, variable);
    low = std::min(low, own);
    high = std::max(high, own);
  }
  const auto excess = [&](double value) {
    double below = 0;
    for (const Gaussian& component : mixture) {
      const double gap = value - component.mean[variable];
      const double sd = SdOf(component, variable);
      below += component.weight * (sd > 0 ? NormalCdf(gap / sd) : gap >= 0);
    }
    return below - level;
  };
  if (low == high || excess(low) >= 0) return low;
  if (excess(high) <= 0) return high;
  std::uintmax_t halvings = kQuantileBits;
  const auto never = [](double /*low*/, double /*high*/) { return false; };
  return boost::math::tools::bisect(excess, low, high, never, halvings).second;
}

double QuantileOf(std::span<const double> sorted, double level) {
  const auto count = static_cast<double>(sorted.size());
  const double place = std::clamp(level * count - 0.5, 0.0, count - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - std::floor(place));
}

}  // namespace

Spread SpreadOf(const Mixture& mixture, int variable, std::span<const double> levels) {
  const double mean = Moments(mixture).mean[variable];
  Spread spread = {.mean = {mean, 0, mean, mean}};
  for (const double level : levels)
    spread.quantiles.push_back(QuantileOf(mixture, variable, level));
  spread.standard_errors.resize(levels.size());
  return spread;
}

Spread SpreadOf(std::span<double> points, std::span<const double> counts,
                std::span<const double> levels, const Estimator& estimator) {
  thread_local const hwy::Sorter sort;
  const std::vector<double> drawn(points.begin(), points.end());
  sort(points.data(), points.size(), hwy::SortAscending());

  std::vector<double> sums(counts.size());
  const auto mean_of = [&](const auto& figure) {
    const double* first = drawn.data();
    for (std::size_t batch = 0; batch < counts.size(); ++batch) {
      const double* const end = first + static_cast<std::size_t>(counts[batch]);
      sums[batch] = std::transform_reduce(first, end, decltype(figure(0.0)){}, std::plus(), figure);
      first = end;
    }
    return estimator.Ratio(sums, counts);
  };
  Spread spread = {.mean = mean_of([](double point) { return point; })};
  for (const double level : levels) {
    const double quantile = QuantileOf(points, level);
    const auto is_below = [quantile](double point) -> int { return point <= quantile; };
    const double away = kErrorsAway * mean_of(is_below).standard_error;
    spread.quantiles.push_back(quantile);
    spread.standard_errors.push_back(
        (QuantileOf(points, level + away) - QuantileOf(points, level - away)) / (2 * kErrorsAway));
  }
  return spread;
}

}  // namespace fettle::decision
