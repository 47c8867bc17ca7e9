#include "core/abstraction/convolution/chord_slack.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/expression/interval.h"
#include "core/gaussian/normal.h"

namespace fettle::abstraction {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kFar = 38;  // Past this many sds, the density underflows.

// The density at 0 and at 1, rounded up.
constexpr double kPeak = 0.39894228040144;
constexpr double kSteepest = 0.24197072451915;

Interval At(double x) { return {x, x}; }

// The ranges over a lattice cell. z is monotone along each side, so its ends are at corners.
struct Ranges {
  explicit Ranges(const std::array<EdgeView, 4>& corners) {
    for (const EdgeView& corner : corners) {
      const bool either = std::isnan(corner.z);
      z = Hull(z, either ? Interval{-kFar, kFar} : At(corner.z));
      jump = Hull(jump, either ? Interval{0, 1} : At(corner.jump));
      density = Hull(density, At(corner.density));
      z_density = Hull(z_density, At(either ? 0 : corner.z * corner.density));
    }
    if (z.Contains(0)) density.high = kPeak;
    if (z.Contains(1)) z_density.high = kSteepest;
    if (z.Contains(-1)) z_density.low = -kSteepest;
  }

  static constexpr Interval kNone = {kInfinity, -kInfinity};
  Interval z = kNone;
  Interval jump = kNone;
  Interval density = kNone;
  Interval z_density = kNone;
};

// Either all corners go down by the bend, or each by its own height above the lowest point.
std::array<double, 4> LesserOf(double bend, std::array<double, 4> heights) {
  if (4 * bend < heights[0] + heights[1] + heights[2] + heights[3]) heights.fill(bend);
  return heights;
}

}  // namespace

EdgeView::EdgeView(double mean_past_edge, double sd) : z(mean_past_edge / sd) {
  if (std::isnan(z)) {
    jump = 0.5;
    return;
  }
  z = std::clamp(z, -kFar, kFar);
  density = NormalDensity(z);
  jump = NormalCdf(z);
  kink = mean_past_edge * jump + sd * density;
}

ChordSlack FindChordSlack(const std::array<EdgeView, 4>& corners, double mean_width,
                          double least_sd, double sd_width) {
  const Ranges ranges(corners);
  // A convex function lies within a quarter of the width times the change of slope of its chord.
  double kink_by_mean = mean_width / 4 * ranges.jump.width();
  double kink_by_sd = sd_width / 4 * ranges.density.width();
  double bend_up = kInfinity;
  double bend_down = kInfinity;
  if (least_sd > 1e-6 * (mean_width + sd_width)) {
    // Any function lies within an eighth of the squared width times its second derivative.
    const double by_mean = std::pow(mean_width / least_sd, 2) / 8;
    const double by_sd = std::pow(sd_width / least_sd, 2) / 8;
    kink_by_mean = std::min(kink_by_mean, by_mean * least_sd * ranges.density.high);
    bend_up = by_mean * std::max(-ranges.z_density.low, 0.0);
    bend_down = by_mean * std::max(ranges.z_density.high, 0.0);
    if (sd_width > 0) {
      kink_by_sd = std::min(kink_by_sd, by_sd * least_sd * (ranges.z * ranges.z_density).high);
      const Interval second = (At(2) + -1 * (ranges.z * ranges.z)) * ranges.z_density;
      bend_up += by_sd * std::max(second.high, 0.0);
      bend_down += by_sd * std::max(-second.low, 0.0);
    }
  }
  std::array<double, 4> above_lowest;
  std::array<double, 4> below_highest;
  for (int c = 0; c < 4; ++c) {
    above_lowest[c] = corners[c].jump - ranges.jump.low;
    below_highest[c] = ranges.jump.high - corners[c].jump;
  }
  return {kink_by_mean + kink_by_sd, LesserOf(bend_up, above_lowest),
          LesserOf(bend_down, below_highest)};
}

}  // namespace fettle::abstraction
