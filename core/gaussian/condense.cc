#include "core/gaussian/condense.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

namespace fettle {
namespace {

// Added to each variance, as a share of the whole mixture's, so that singular components compare.
constexpr double kRidge = 1e-6;

// The search is quadratic. Past this many components, the lightest are merged without one.
constexpr std::size_t kMaxSearched = 96;

constexpr double kNever = std::numeric_limits<double>::infinity();

class MergeCosts {
 public:
  explicit MergeCosts(const Mixture& mixture) {
    const Gaussian whole = Moments(mixture);
    for (int i = 0; i < whole.size; ++i) {
      const double variance = whole.covariance[i][i];
      inverse_sd_[i] = variance > 0 ? 1 / std::sqrt(variance) : 0;
    }
  }

  // Half the weight times the log-determinant of the two components' merger, whose cost is this
  // less the same for each of them. Written out, since this is the filter's innermost loop.
  double Spread(const Gaussian& a, const Gaussian& b) const {
    const double weight = a.weight + b.weight;
    const double share = weight > 0 ? b.weight / weight : 0;
    Matrix factor;
    Vector pivots;
    double determinant = 1;
    for (int i = 0; i < a.size; ++i) {
      for (int j = 0; j <= i; ++j) {
        double entry = (1 - share) * a.covariance[i][j] + share * b.covariance[i][j] +
                       share * (1 - share) * (b.mean[i] - a.mean[i]) * (b.mean[j] - a.mean[j]);
        entry = entry * inverse_sd_[i] * inverse_sd_[j];
        for (int k = 0; k < j; ++k) entry -= factor[i][k] * factor[j][k] * pivots[k];
        if (j < i) {
          factor[i][j] = entry / pivots[j];
        } else {
          pivots[i] = std::max(entry, 0.0) + kRidge;
        }
      }
      determinant *= pivots[i];
    }
    return 0.5 * weight * std::log(determinant);
  }

  double Spread(const Gaussian& a) const { return Spread(a, a) / 2; }

 private:
  Vector inverse_sd_{};
};

// Merges each of the lightest components into the heavy one that suits it best.
void AbsorbLightest(const MergeCosts& costs, Mixture& mixture) {
  std::ranges::stable_sort(mixture, std::greater(), &Gaussian::weight);
  while (mixture.size() > kMaxSearched) {
    const Gaussian& light = mixture.back();
    Gaussian& host = *std::ranges::min_element(
        mixture.begin(), mixture.begin() + kMaxSearched, {},
        [&](const Gaussian& heavy) { return costs.Spread(heavy, light) - costs.Spread(heavy); });
    host = Merge(host, light);
    mixture.pop_back();
  }
}

}  // namespace

void Condense(int max_components, double tolerance, Mixture& mixture) {
  if (mixture.size() < 2) return;
  const MergeCosts costs(mixture);
  if (mixture.size() > kMaxSearched) AbsorbLightest(costs, mixture);

  // Pair (i, j), with j < i, is at i * (i - 1) / 2 + j, so dropping the last component is a resize.
  const auto first_pair = [](int i) { return i * (i - 1) / 2; };
  int count = static_cast<int>(mixture.size());
  std::array<double, kMaxSearched> own;
  std::vector<double> pairs(first_pair(count));
  const auto price = [&](int i, int others) {
    own[i] = costs.Spread(mixture[i]);
    for (int j = 0; j < others; ++j) {
      if (j == i) continue;
      const double cost = costs.Spread(mixture[i], mixture[j]) - own[i] - own[j];
      pairs[first_pair(std::max(i, j)) + std::min(i, j)] = std::isnan(cost) ? kNever : cost;
    }
  };
  for (int i = 0; i < count; ++i) price(i, i);

  while (count > 1) {
    const int cheapest = static_cast<int>(std::ranges::min_element(pairs) - pairs.begin());
    if (count <= max_components && pairs[cheapest] > tolerance) break;
    int i = 1;
    while (first_pair(i + 1) <= cheapest) ++i;
    const int j = cheapest - first_pair(i);
    mixture[j] = Merge(mixture[j], mixture[i]);

    const int last = --count;
    mixture[i] = mixture[last];
    own[i] = own[last];
    for (int k = 0; k < count && i < last; ++k) {
      if (k != i) pairs[first_pair(std::max(i, k)) + std::min(i, k)] = pairs[first_pair(last) + k];
    }
    mixture.pop_back();
    pairs.resize(first_pair(count));
    price(j, count);
  }
}

}  // namespace fettle
