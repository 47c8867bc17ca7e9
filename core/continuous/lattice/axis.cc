#include "core/continuous/lattice/axis.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/gaussian/normal.h"

namespace fettle {
namespace {

// In spacings. From here up, the density at the nodes has the right variance to within 1%.
constexpr double kSampledSd = 0.65;

}  // namespace

Axis::Axis(std::vector<double> points) : points_(std::move(points)) {
  for (int node = 0; node < nodes(); ++node) {
    widths_.push_back((gap(std::max(node - 1, 0)) + gap(std::min(node, nodes() - 2))) / 2);
  }
  const auto [least, most] = std::ranges::minmax(widths_);
  if (most - least < 1e-6 * most)
    even_density_ = (nodes() - 1) / (points_.back() - points_.front());
}

int Axis::Locate(double x) const {
  if (even_density_ > 0) {
    // In this order, a NaN becomes 0.
    return static_cast<int>(
        std::min<double>(nodes() - 2, std::max(0.0, (x - at(0)) * even_density_)));
  }
  return static_cast<int>(std::upper_bound(points_.begin() + 1, points_.end() - 1, x) -
                          points_.begin()) -
         1;
}

void Axis::Spread(double mean, double sd, double reach, Band& band) const {
  const int below = Locate(mean);
  if (sd < kSampledSd * gap(below)) {
    SpreadNarrow(below, std::clamp(mean, points_.front(), points_.back()), sd, band);
  } else {
    SpreadWide(mean, sd, reach, band);
  }
}

// Three nodes can match both moments, if the variance is at least what splitting between two gives.
void Axis::SpreadNarrow(int below, double mean, double sd, Band& band) const {
  constexpr float kRounding = 1e-9F;
  const int nearest = mean - at(below) < at(below + 1) - mean ? below : below + 1;
  const double left = gap(std::max(nearest - 1, 0));
  const double right = gap(std::min(nearest, nodes() - 2));
  const double offset = mean - at(nearest);
  const double second_moment =
      std::max({sd * sd + offset * offset, offset * right, -offset * left});
  auto before = static_cast<float>((second_moment - offset * right) / (left * (left + right)));
  auto after = static_cast<float>((second_moment + offset * left) / (right * (left + right)));
  if (nearest == 0 || before < kRounding) before = 0;
  if (nearest == nodes() - 1 || after < kRounding) after = 0;
  band.first = before > 0 ? nearest - 1 : nearest;
  band.chances.clear();
  if (before > 0) band.chances.push_back(before);
  band.chances.push_back(1 - before - after);
  if (after > 0) band.chances.push_back(after);
}

void Axis::SpreadWide(double mean, double sd, double reach, Band& band) const {
  const double low = mean - reach * sd;
  const double high = mean + reach * sd;
  band.first = low <= points_.front() ? 0 : Locate(low) + 1;
  const int last = high >= points_.back() ? nodes() - 1 : Locate(high);
  band.chances.resize(std::max(1, last - band.first + 1));
  if (band.chances.size() == 1) {
    band.chances[0] = 1;
    return;
  }
  double total = WriteDensities(mean, sd, band);
  const auto add_tail = [&](float& chance, double distance) {
    const double tail = NormalCdf(-distance / sd);
    chance += static_cast<float>(tail);
    total += tail;
  };
  if (low < at(0)) add_tail(band.chances.front(), mean - at(0) + width(0) / 2);
  if (high > points_.back()) add_tail(band.chances.back(), at(last) + width(last) / 2 - mean);
  const auto scale = static_cast<float>(1 / total);
  for (float& chance : band.chances) chance *= scale;
}

// The density at each node of the band times its cell's width. Returns their sum.
double Axis::WriteDensities(double mean, double sd, Band& band) const {
  const auto sampled = [&](int node) {
    return NormalDensity((at(node) - mean) / sd) * width(node) / sd;
  };
  double total = 0;
  if (even_density_ == 0) {
    for (int node = band.first; float& chance : band.chances)
      total += chance = static_cast<float>(sampled(node++));
    return total;
  }
  // Neighbouring densities differ by a ratio that itself shrinks by a constant factor.
  const double step = 1 / (sd * even_density_);
  const double shrink = std::exp(-step * step);
  double ratio = std::exp(-step * ((at(band.first) - mean) / sd + step / 2));
  double density = sampled(band.first);
  for (float& chance : band.chances) {
    chance = static_cast<float>(density);
    total += density;
    density *= ratio;
    ratio *= shrink;
  }
  return total;
}

}  // namespace fettle
