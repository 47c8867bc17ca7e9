#include "core/continuous/lattice/spacing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/base/random.h"
#include "core/continuous/outcome_chances.h"

namespace fettle {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kSamples = 24;

// Cells across an axis, by the number of axes: at least, and where a move has no noise to go by.
constexpr std::array<double, kMaxVariables + 1> kFewestCells = {0, 32, 10, 8, 6, 5, 4};
constexpr std::array<double, kMaxVariables + 1> kNoiselessCells = {0, 400, 96, 40, 20, 12, 8};

constexpr double kFewestCoarseCells = 2;

// The lower quartile of `measure` over the box, so that one quiet corner does not set the spacing.
template <typename Measure>
double Typical(const Range& box, const Measure& measure) {
  Random random(0);
  std::array<double, kSamples> values;
  for (double& value : values) {
    Vector point{};
    for (int axis = 0; axis < box.size; ++axis)
      point[axis] = box.min[axis] + random.Uniform() * box.width(axis);
    value = measure(point);
    if (std::isnan(value)) value = kInfinity;
  }
  std::ranges::nth_element(values, values.begin() + kSamples / 4);
  return values[kSamples / 4];
}

// The sd of the quietest action that moves the axis on from where it was; infinite if there is
// none.
double StepNoise(const Reduction& reduction, const Range& box, int axis) {
  double least = kInfinity;
  for (int action = 0; action < reduction.model().actions.size(); ++action) {
    if (reduction.Stays(action, axis) || reduction.AxesOfMove(action, axis) == 0) continue;
    least = std::min(least, Typical(box, [&](const Vector& point) {
                       return reduction.Land(reduction.Lift(point), action).sd[axis];
                     }));
  }
  return least;
}

// The least positive sd that the axis starts with, at first or after a renewal.
double StartingSpread(const Reduction& reduction, const Range& box, int axis) {
  double least = kInfinity;
  const auto consider = [&](double sd) { least = sd > 0 ? std::min(least, sd) : least; };
  for (const Gaussian& component : reduction.model().initial) {
    consider(std::sqrt(reduction.Project(component).covariance[axis][axis]));
  }
  for (int action = 0; action < reduction.model().actions.size(); ++action) {
    if (reduction.AxesOfMove(action, axis) == 0)
      consider(reduction.Land(reduction.Lift(box.min), action).sd[axis]);
  }
  return least;
}

// The least distance along the axis that shifts another axis's move, or a reading, by its noise.
double FeltDistance(const Reduction& reduction, const Range& box, int axis, bool by_gauges) {
  const double step = box.width(axis) / 64;
  const auto ahead = [&](const Vector& point) { return Moved(point, step, kIdentity[axis]); };
  double least = kInfinity;
  const auto consider = [&](const auto& sd_per_change) {
    const double distance = step * Typical(box, sd_per_change);
    if (distance > 0) least = std::min(least, distance);
  };
  for (int action = 0; action < reduction.model().actions.size(); ++action) {
    for (int other = 0; other < box.size; ++other) {
      if (other == axis || !Has(reduction.AxesOfMove(action, other), axis)) continue;
      consider([&](const Vector& point) {
        const Landing here = reduction.Land(reduction.Lift(point), action);
        return here.sd[other] /
               std::abs(reduction.Land(reduction.Lift(ahead(point)), action).mean[other] -
                        here.mean[other]);
      });
    }
  }
  for (const Inspection& inspection : reduction.model().inspections) {
    if (!Has(reduction.AxesOf(SeenDirections(inspection)), axis)) continue;
    if (inspection.outcomes && inspection.outcomes->directions().size() == 1) {
      const double slope = Dot(inspection.outcomes->directions()[0],
                               Moved(reduction.Lift(ahead(box.min)), -1, reduction.Lift(box.min))) /
                           step;
      least =
          std::min(least, std::max(inspection.outcomes->feature_length() / std::abs(slope), step));
    } else if (by_gauges && !inspection.outcomes) {
      consider([&](const Vector& point) {
        const Vector here = reduction.Lift(point);
        return std::abs(inspection.sd(here) /
                        (inspection.reads(reduction.Lift(ahead(point))) - inspection.reads(here)));
      });
    }
  }
  return least;
}

}  // namespace

double Layout::nodes() const {
  double product = 1;
  for (int axis = 0; axis < box.size; ++axis) product *= cells[axis] + 1;
  return product;
}

Layout ProposeLayout(const Reduction& reduction) {
  const ContinuousModel& model = reduction.model();
  Layout layout = {reduction.Project(model.range)};
  const Range& box = layout.box;
  for (int axis = 0; axis < box.size; ++axis) {
    const double noise = StepNoise(reduction, box, axis);
    // An axis that never moves keeps whatever is learnt of it, so its beliefs grow narrow.
    const bool still = noise == kInfinity;
    const double own = still ? 0.7 * StartingSpread(reduction, box, axis) : 1.4 * noise;
    const double felt = FeltDistance(reduction, box, axis, still);
    const double noiseless = kNoiselessCells[box.size];
    const double cells = own == 0 ? noiseless : box.width(axis) / own;
    layout.cells[axis] =
        std::max({kFewestCells[box.size], std::min(cells, (still ? 1 : 4) * noiseless),
                  std::min(box.width(axis) / felt, noiseless)});
  }
  return layout;
}

Layout Coarsen(Layout layout, double max_nodes) {
  for (int axis = 0; layout.nodes() > max_nodes && axis < 1000; ++axis) {
    double& cells = layout.cells[axis % layout.box.size];
    cells = std::max(kFewestCoarseCells, 0.95 * cells);
  }
  return layout;
}

Layout Refine(const Reduction& reduction, Layout layout) {
  // Where the spacing is too wide for the noise, the lattice adds noise of its own, and that error
  // shrinks only in step with the spacing.
  const Range& box = layout.box;
  AxisSet smeared = 0;
  for (int axis = 0; axis < box.size; ++axis) {
    if (box.width(axis) / layout.cells[axis] > 2 * StepNoise(reduction, box, axis))
      smeared |= 1U << axis;
  }
  const double others = smeared == 0 ? 1.5 : 1.2;
  for (int axis = 0; axis < box.size; ++axis) layout.cells[axis] *= Has(smeared, axis) ? 2 : others;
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
  const std::optional<Failure>& failure = reduction.model().failure;
  const Range& box = layout.box;
  std::vector<Axis> axes;
  for (int axis = 0; axis < box.size; ++axis) {
    const double spacing = box.width(axis) / std::round(layout.cells[axis]);
    double first = box.min[axis];
    if (failure && failure->margin.affine() &&
        reduction.AxesOf(failure->margin.Directions()) == 1U << axis) {
      const double at_min = failure->margin(reduction.Lift(box.min));
      const double at_max = failure->margin(reduction.Lift(box.max));
      const double limit = box.width(axis) * at_min / (at_min - at_max) / spacing;  // In cells.
      first -= spacing * (std::ceil(limit - 0.5) + 0.5 - limit);
    }
    const double cells = std::ceil((box.max[axis] - first) / spacing - 1e-6);
    axes.push_back({first, spacing, static_cast<int>(cells) + 1});
  }
  return Grid(std::move(axes));
}

}  // namespace fettle
