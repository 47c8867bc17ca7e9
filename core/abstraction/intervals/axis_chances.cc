#include "core/abstraction/intervals/axis_chances.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/base/numbers.h"
#include "core/gaussian/normal.h"

namespace fettle::abstraction {
namespace {

// Of the difference of two values of `CdfTable`, each within 0.551 / 128^4 / 24 of the truth.
constexpr double kChanceError = 2e-10;

// The distribution function as a cubic about the nearest node: several times quicker than `erfc`.
class CdfTable {
 public:
  CdfTable() {
    for (int i = 0; i < cubics_.size(); ++i) {
      const double z = i * kSpacing - kEnd;
      const double slope = NormalDensity(z) * kSpacing;
      cubics_[i] = {NormalCdf(z), slope, -slope * z * kSpacing / 2,
                    slope * (z * z - 1) * kSpacing * kSpacing / 6};
    }
  }

  double operator()(double z) const {
    const double position =
        (std::min<double>(std::max<double>(z, -kEnd), kEnd) + kEnd) * kNodesPerUnit;
    const int node = static_cast<int>(2 * position + 1) >> 1;
    const double offset = position - node;
    const std::array<double, 4>& cubic = cubics_[node];
    return cubic[0] + offset * (cubic[1] + offset * (cubic[2] + offset * cubic[3]));
  }

 private:
  static constexpr int kEnd = 8;
  static constexpr int kNodesPerUnit = 64;
  static constexpr double kSpacing = 1.0 / kNodesPerUnit;

  std::array<std::array<double, 4>, 2 * kEnd * kNodesPerUnit + 1> cubics_{};
};

// A slot's chance has one peak in the mean, and one in the sd. So it is least at a corner of the
// move, and greatest at the mean that is nearest to the slot's middle.
class Bounder {
 public:
  Bounder(std::span<const double> edges, const AxisMove& move, double reach)
      : edges_(edges), mean_(move.mean), sd_(move.sd) {
    const double low = mean_.low - reach * sd_.high;
    const double high = mean_.high + reach * sd_.high;
    first_ = static_cast<int>(std::ranges::lower_bound(edges, low) - edges.begin());
    last_ = static_cast<int>(std::ranges::upper_bound(edges, high) - edges.begin());
    // The ends of the range belong to it.
    if (sd_.high == 0 && low == edges.front()) first_ = 1;
    if (sd_.high == 0 && high == edges.back()) last_ = static_cast<int>(edges.size()) - 1;
    // Its reciprocal must be finite.
    sd_.low = sd_.low < kLeastSd ? 0 : sd_.low;
  }

  AxisChances Bound() const {
    const int size = last_ - first_ + 1;
    AxisChances chances = {first_, std::vector(size, 1.0),
                           std::vector(size, size == 1 ? 1.0 : 0.0)};
    if (size == 1) return chances;
    if (sd_.high > 0) {
      for (const double mean : {mean_.low, mean_.high}) {
        AddCorner(mean, std::max(sd_.high, kLeastSd), chances);
        if (sd_.low > 0 && sd_.low < sd_.high) AddCorner(mean, sd_.low, chances);
      }
    }
    if (sd_.high > 0) AddPeaks(chances);
    for (int i = 0; i < size && sd_.low == 0; ++i) {
      AddNoiseless(first_ + i, chances.lower[i], chances.upper[i]);
    }
    for (double& lower : chances.lower) lower = std::max(0.0, lower - kChanceError);
    for (double& upper : chances.upper) upper = std::min(1.0, upper + kChanceError);
    return chances;
  }

 private:
  static constexpr double kLeastSd = 1e-300;

  Interval Slot(int slot) const {
    return {slot == first_ ? -kInfinity : edges_[slot - 1],
            slot == last_ ? kInfinity : edges_[slot]};
  }

  void AddCorner(double mean, double sd, AxisChances& chances) const {
    const double scale = 1 / sd;
    const double* edge = &edges_[first_];
    double* lower = chances.lower.data();
    double* upper = chances.upper.data();
    double before = 0;
    const auto add = [&](int i, double up_to) {
      const double chance = up_to - std::exchange(before, up_to);
      lower[i] = std::min(lower[i], chance);
      upper[i] = std::max(upper[i], chance);
    };
    for (int i = 0; i < last_ - first_; ++i) add(i, cdf_((edge[i] - mean) * scale));
    add(last_ - first_, 1);
  }

  // Only slots near the means can have their greatest chance elsewhere than at a corner.
  void AddPeaks(AxisChances& chances) const {
    const double near = sd_.low < sd_.high ? sd_.high : 0;
    const auto inner = edges_.subspan(first_, last_ - first_);
    const int from = std::ranges::lower_bound(inner, mean_.low - near) - inner.begin();
    const int to = std::ranges::upper_bound(inner, mean_.high + near) - inner.begin();
    for (int i = from; i <= to; ++i) {
      chances.upper[i] = std::max(chances.upper[i], PeakWithin(Slot(first_ + i)));
    }
  }

  void AddNoiseless(int slot, double& lower, double& upper) const {
    const Interval target = Slot(slot);
    if (!(target.low < mean_.low && mean_.high < target.high)) lower = 0;
    const bool touches = slot == 0 ? mean_.low < target.high
                         : slot == edges_.size()
                             ? mean_.high > target.low
                             : mean_.low <= target.high && mean_.high >= target.low;
    if (touches) upper = 1;
  }

  // The greatest chance, where that is at no corner; and otherwise no more than it.
  double PeakWithin(const Interval& target) const {
    if (!std::isfinite(target.width())) return 0;
    const double mean = std::clamp(target.middle(), mean_.low, mean_.high);
    const double near = std::max(target.low - mean, mean - target.high);
    const double far = near + target.width();
    double sd = sd_.low;
    if (mean != target.middle()) {
      if (near <= 0 || near >= sd_.high || far <= sd_.low || sd_.low == sd_.high) return 0;
      const double best =
          std::sqrt(target.width() * (far + near) / (2 * std::log1p(target.width() / near)));
      sd = std::clamp(best, sd_.low, sd_.high);
    }
    return sd == 0 ? 1 : cdf_(far / sd) - cdf_(near / sd);
  }

  static const CdfTable& Table() {
    static const CdfTable table;
    return table;
  }

  const CdfTable& cdf_ = Table();
  std::span<const double> edges_;
  Interval mean_;
  Interval sd_;
  int first_ = 0;
  int last_ = 0;
};

// Of a function that turns only at `turns`.
template <typename Function>
Interval RangeOf(const Function& function, const Interval& over,
                 std::initializer_list<double> turns) {
  Interval range = {kInfinity, -kInfinity};
  const auto add = [&](double z) {
    const double value = std::isinf(z) ? 0 : function(z);
    range = Hull(range, {value, value});
  };
  add(over.low);
  add(over.high);
  for (const double turn : turns) {
    if (over.Contains(turn)) add(turn);
  }
  return range;
}

}  // namespace

AxisChances BoundChances(std::span<const double> edges, const AxisMove& move, double reach) {
  return Bounder(edges, move, reach).Bound();
}

// The slope is the density at the target's low end less that at its high end. For a narrow target
// it is closer to integrate the density's own slope over it.
Interval BoundSlope(const Interval& target, const AxisMove& move) {
  const Interval scale = {1 / move.sd.high, 1 / move.sd.low};
  const auto standard = [&](double low, double high) {
    return Interval{low - move.mean.high, high - move.mean.low} * scale;
  };
  const auto density = [&](double x) { return RangeOf(NormalDensity, standard(x, x), {0}); };
  const Interval by_ends = scale * (density(target.low) + -1 * density(target.high));
  if (!std::isfinite(target.width())) return by_ends;
  const Interval within = target.width() * (scale * scale) *
                          RangeOf([](double z) { return z * NormalDensity(z); },
                                  standard(target.low, target.high), {-1, 1});
  return {std::max(by_ends.low, within.low), std::min(by_ends.high, within.high)};
}

}  // namespace fettle::abstraction
