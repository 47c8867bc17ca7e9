#include "core/abstraction/convolution/chord_slack.h"

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"
#include "core/expression/interval.h"
#include "core/gaussian/normal.h"

namespace fettle::abstraction {
namespace {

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

// The most that a chord lies above a jump's expectation, along each side of a lattice cell.
struct Bends {
  double by_mean = kInfinity;
  double by_sd = 0;
};

// How far to lower the low and the high end of a chord, the first by at most `room`. The chord lies
// at most 4 t (1 - t) bend too high, which a line covers if the roots of its ends sum to two of the
// bend's.
std::array<double, 2> ShareOut(double bend, double room) {
  if (bend <= room) return {bend, bend};
  return {room, std::pow(2 * std::sqrt(bend) - std::sqrt(room), 2)};
}

// For a jump whose expectation has these `values` at the corners and `least` in the cell. No corner
// may go below 0: that would be a dip that the value does not have, and the search for the optimum
// would deepen it at every step.
std::array<double, 4> JumpSlack(const std::array<double, 4>& values, double least, Bends bends) {
  std::array<double, 4> to_least;
  std::ranges::transform(values, to_least.begin(), [&](double value) { return value - least; });
  if (std::isinf(bends.by_mean)) return to_least;
  const double room = std::max(least, 0.0) * (bends.by_sd > 0 ? 0.45 : 0.9);
  const std::array by_mean = ShareOut(bends.by_mean, room);
  const std::array by_sd = ShareOut(bends.by_sd, room);
  const int low_mean = values[0] + values[2] > values[1] + values[3];
  const int low_sd = values[0] + values[1] > values[2] + values[3];
  std::array<double, 4> slack;
  double saved = 0;
  for (int c = 0; c < 4; ++c) {
    slack[c] = by_mean[c % 2 != low_mean] + by_sd[c / 2 != low_sd];
    if (slack[c] > values[c]) return to_least;
    saved += to_least[c] - slack[c];
  }
  return saved > 0 ? slack : to_least;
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
  Bends up;
  Bends down;
  if (least_sd > 1e-6 * (mean_width + sd_width)) {
    // Any function lies within an eighth of the squared width times its second derivative.
    const double by_mean = std::pow(mean_width / least_sd, 2) / 8;
    const double by_sd = std::pow(sd_width / least_sd, 2) / 8;
    kink_by_mean = std::min(kink_by_mean, by_mean * least_sd * ranges.density.high);
    up.by_mean = by_mean * std::max(-ranges.z_density.low, 0.0);
    down.by_mean = by_mean * std::max(ranges.z_density.high, 0.0);
    if (sd_width > 0) {
      kink_by_sd = std::min(kink_by_sd, by_sd * least_sd * (ranges.z * ranges.z_density).high);
      const Interval second = (At(2) + -1 * (ranges.z * ranges.z)) * ranges.z_density;
      up.by_sd = by_sd * std::max(second.high, 0.0);
      down.by_sd = by_sd * std::max(-second.low, 0.0);
    }
  }
  std::array<double, 4> past;
  std::array<double, 4> short_of;
  for (int c = 0; c < 4; ++c) {
    past[c] = corners[c].jump;
    short_of[c] = 1 - corners[c].jump;
  }
  return {kink_by_mean + kink_by_sd, JumpSlack(past, ranges.jump.low, up),
          JumpSlack(short_of, 1 - ranges.jump.high, down)};
}

}  // namespace fettle::abstraction
