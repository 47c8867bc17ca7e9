#include "core/continuous/lattice/spacing.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/numbers.h"
#include "core/continuous/lattice/length_scales.h"

namespace fettle {
namespace {

// Spacings, in sd of a step's noise, and of the first belief on an axis that never moves.
constexpr double kPerNoise = 1.4;
constexpr double kPerStartingSpread = 0.7;

// Cells across an axis, by the number of axes: at least, and where a move has no noise to go by.
constexpr std::array<double, kMaxVariables + 1> kFewestCells = {0, 32, 10, 8, 6, 5, 4};
constexpr std::array<double, kMaxVariables + 1> kNoiselessCells = {0, 400, 96, 40, 20, 12, 8};
constexpr double kFewestCoarseCells = 2;

// The spacing that an axis calls for, which follows the noise where that varies along it.
class Profile {
 public:
  Profile(const Reduction& reduction, const Range& box, int axis)
      : low_(box.min[axis]), stride_(box.width(axis) / (kStations - 1)) {
    const LengthScales scales(reduction, box, axis);
    const double noiseless = box.width(axis) / kNoiselessCells[box.size];
    const double widest =
        std::clamp(scales.FeltDistance(), noiseless, box.width(axis) / kFewestCells[box.size]);
    const double typical_noise = scales.StepNoise();
    const bool varies = scales.NoiseVaries();
    for (int station = 0; station < kStations; ++station) {
      const double noise = varies ? scales.StepNoise(low_ + station * stride_) : typical_noise;
      const double wanted = noise == kInfinity
                                ? std::max(kPerStartingSpread * scales.StartingSpread(), noiseless)
                            : typical_noise == 0 ? noiseless
                                                 : std::max(kPerNoise * noise, noiseless / 4);
      spacings_[station] = std::min(wanted, widest);
    }
    LimitSlope();
  }

  double at(double x) const {
    const double position = std::clamp<double>((x - low_) / stride_, 0, kStations - 1);
    const int below = std::min(static_cast<int>(position), kStations - 2);
    return std::lerp(spacings_[below], spacings_[below + 1], position - below);
  }

  double cells() const {
    double count = 0;
    for (int station = 1; station < kStations; ++station) {
      const double from = spacings_[station - 1];
      const double to = spacings_[station];
      count +=
          stride_ * (std::abs(to - from) < 1e-9 * to ? 1 / to : std::log(to / from) / (to - from));
    }
    return count;
  }

 private:
  static constexpr int kStations = 33;

  // A Gaussian's tails must not reach nodes much sparser than those at its mean.
  void LimitSlope() {
    constexpr double kMaxSlope = 0.15;
    for (int pass = 0; pass < 2; ++pass) {
      for (int station = 1; station < kStations; ++station) {
        spacings_[station] =
            std::min(spacings_[station], spacings_[station - 1] + kMaxSlope * stride_);
      }
      std::ranges::reverse(spacings_);
    }
  }

  double low_;
  double stride_;
  std::array<double, kStations> spacings_{};
};

// Where the failure limit crosses the axis, if it lies square across it.
std::optional<double> FindLimit(const Reduction& reduction, const Range& box, int axis) {
  const std::optional<Failure>& failure = reduction.model().failure;
  if (!failure || reduction.AxesOf(failure->margin.Directions()) != 1U << axis) return std::nullopt;
  const auto failed = [&](double x) {
    Vector point = box.min;
    point[axis] = x;
    return failure->Holds(reduction.Lift(point));
  };
  Interval bracket = {box.min[axis], box.max[axis]};
  const bool at_low = failed(bracket.low);
  if (at_low == failed(bracket.high)) return std::nullopt;
  for (int halving = 0; halving < 40; ++halving) {
    (failed(bracket.middle()) == at_low ? bracket.low : bracket.high) = bracket.middle();
  }
  return bracket.middle();
}

Axis PlaceAxis(const Reduction& reduction, const Layout& layout, int axis) {
  const Range& box = layout.box;
  const Profile profile(reduction, box, axis);
  double stretch = profile.cells() / std::round(layout.cells[axis]);
  // A start that is known exactly would be blurred between two nodes, so it gets one of its own.
  const Gaussian start = reduction.Project(Moments(reduction.model().initial));
  const double origin = std::clamp(start.mean[axis], box.min[axis], box.max[axis]);
  const double spacing = stretch * profile.at(origin);
  const bool sharp = start.covariance[axis][axis] < spacing * spacing / 4;
  const std::optional<double> limit = FindLimit(reduction, box, axis);
  if (const double cells = std::abs(limit.value_or(origin) - origin) / spacing;
      sharp && cells > 2) {
    stretch *= cells / (std::floor(cells) + 0.5);
  }
  const auto step = [&](double x, double direction) {
    return x + direction * stretch * profile.at(x + direction * stretch * profile.at(x) / 2);
  };
  const double slack = 1e-9 * box.width(axis);
  std::vector<double> points = {limit ? step(*limit, -0.5) : sharp ? origin : box.min[axis]};
  while (points.back() > box.min[axis] + slack) points.push_back(step(points.back(), -1));
  std::ranges::reverse(points);
  while (points.back() < box.max[axis] - slack) points.push_back(step(points.back(), 1));
  return Axis(std::move(points));
}

}  // namespace

double Layout::nodes() const {
  double product = 1;
  for (int axis = 0; axis < box.size; ++axis) product *= cells[axis] + 1;
  return product;
}

Layout ProposeLayout(const Reduction& reduction) {
  Layout layout = {reduction.Project(reduction.model().range)};
  for (int axis = 0; axis < layout.box.size; ++axis)
    layout.cells[axis] = Profile(reduction, layout.box, axis).cells();
  return layout;
}

Layout FirstFullLayout(const Reduction& reduction) {
  return Coarsen(ProposeLayout(reduction), kMaxProposedNodes);
}

Layout Coarsen(Layout layout, double max_nodes) {
  constexpr int kMaxSteps = 1000;
  for (int step = 0; layout.nodes() > max_nodes && step < kMaxSteps; ++step) {
    double& cells = layout.cells[step % layout.box.size];
    cells = std::max(kFewestCoarseCells, 0.95 * cells);
  }
  return layout;
}

Layout Refine(const Reduction& reduction, Layout layout) {
  // Where the spacing is too wide for the noise, the lattice adds noise of its own, and that error
  // shrinks only in step with the spacing.
  const Range& box = layout.box;
  for (int axis = 0; axis < box.size; ++axis) {
    const double noise = LengthScales(reduction, box, axis).StepNoise();
    layout.cells[axis] *=
        box.width(axis) / layout.cells[axis] > 2 * noise || box.size == 1 ? 2 : 1.5;
  }
  return layout;
}

Layout Widen(Layout layout, const Range& visited) {
  Range& box = layout.box;
  for (int axis = 0; axis < box.size; ++axis) {
    const double width = box.width(axis);
    box.min[axis] = std::clamp(visited.min[axis], box.min[axis] - width, box.min[axis]);
    box.max[axis] = std::clamp(visited.max[axis], box.max[axis], box.max[axis] + width);
    layout.cells[axis] *= box.width(axis) / width;
  }
  return layout;
}

Grid PlaceNodes(const Reduction& reduction, const Layout& layout) {
  std::vector<Axis> axes;
  axes.reserve(layout.box.size);
  for (int axis = 0; axis < layout.box.size; ++axis)
    axes.push_back(PlaceAxis(reduction, layout, axis));
  return Grid(std::move(axes));
}

}  // namespace fettle
