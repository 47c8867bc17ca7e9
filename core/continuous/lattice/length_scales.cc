#include "core/continuous/lattice/length_scales.h"

#include <algorithm>
#include <cmath>

#include "core/base/horizon.h"
#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/continuous/outcome_chances.h"

namespace fettle {
namespace {

// Slopes are differences over this share of the box.
constexpr double kDifference = 1.0 / 64;

// A distance of 0 comes from a total lack of noise, and says nothing of the spacing.
double LeastPositive(double least, double distance) {
  return distance > 0 ? std::min(least, distance) : least;
}

}  // namespace

LengthScales::LengthScales(const Reduction& reduction, const Range& box, int axis)
    : reduction_(reduction), model_(reduction.model()), box_(box), axis_(axis) {}

// The lower quartile over the box, so that one quiet corner does not set the spacing.
template <typename Measure>
double LengthScales::Typical(const Measure& measure) const {
  Random random(0);
  std::array<double, 16> values;
  for (double& value : values) {
    Vector point{};
    for (int axis = 0; axis < box_.size; ++axis)
      point[axis] = box_.min[axis] + random.Uniform() * box_.width(axis);
    value = measure(point);
    if (std::isnan(value)) value = kInfinity;
  }
  std::ranges::sort(values);
  return values[values.size() / 4];
}

double LengthScales::StepNoise(std::optional<double> coordinate) const {
  double least = kInfinity;
  for (int action = 0; action < model_.actions.size(); ++action) {
    if (reduction_.Stays(action, axis_) || reduction_.AxesOfMove(action, axis_) == 0) continue;
    least = std::min(least, Typical([&](Vector point) {
                       point[axis_] = coordinate.value_or(point[axis_]);
                       return reduction_.Land(reduction_.Lift(point), action).sd[axis_];
                     }));
  }
  return least;
}

bool LengthScales::NoiseVaries() const {
  return std::ranges::any_of(model_.actions, [&](const Action& action) {
    return std::ranges::any_of(action.moves, [&](const Move& move) {
      return Has(reduction_.AxesOf(move.sd.Directions()), axis_);
    });
  });
}

double LengthScales::StartingSpread() const {
  double least = kInfinity;
  for (const Gaussian& component : model_.initial) {
    least = LeastPositive(least, std::sqrt(reduction_.Project(component).covariance[axis_][axis_]));
  }
  for (int action = 0; action < model_.actions.size(); ++action) {
    if (reduction_.AxesOfMove(action, axis_) != 0) continue;
    least = LeastPositive(least, reduction_.Land(model_.range.min, action).sd[axis_]);
  }
  return least;
}

double LengthScales::FeltDistance() const {
  // An axis that never moves keeps whatever is learnt of it, so its beliefs grow narrow.
  const bool still = StepNoise() == kInfinity;
  double least = still ? FinestGauge(axis_) : kInfinity;
  for (int action = 0; action < model_.actions.size(); ++action) {
    for (int other = 0; other < box_.size; ++other) {
      if (other == axis_ || !Has(reduction_.AxesOfMove(action, other), axis_)) continue;
      least = LeastPositive(least, FeltByMove(action, other, still));
    }
  }
  for (const Inspection& inspection : model_.inspections) {
    if (!inspection.outcomes || inspection.outcomes->directions().size() != 1) continue;
    const Vector across =
        Moved(reduction_.Lift(Moved(box_.min, 1, kIdentity[axis_])), -1, reduction_.Lift(box_.min));
    const double feature = inspection.outcomes->feature_length() /
                           std::abs(Dot(inspection.outcomes->directions()[0], across));
    least = std::min(least, feature);
  }
  return least;
}

// A rate that never changes is felt over a whole life: by then its effect has added up, and the
// noise has only grown with the root of the time.
double LengthScales::FeltByMove(int action, int other, bool still) const {
  const double step = kDifference * box_.width(axis_);
  const double finest_gauge = still ? FinestGauge(other) : kInfinity;
  const double gauge = finest_gauge < kInfinity ? finest_gauge : kDifference * box_.width(other);
  const double longest = EffectiveHorizon(model_.discount, model_.horizon);
  return Typical([&](const Vector& point) {
    const Landing here = reduction_.Land(reduction_.Lift(point), action);
    const Landing ahead =
        reduction_.Land(reduction_.Lift(Moved(point, step, kIdentity[axis_])), action);
    const double slope = std::abs(ahead.mean[other] - here.mean[other]) / step;
    if (!still) return here.sd[other] / slope;
    const double life =
        std::clamp(box_.width(other) / std::abs(here.mean[other] - point[other]), 1.0, longest);
    return 2.5 * std::sqrt(life * here.sd[other] * here.sd[other] + gauge * gauge) / (life * slope);
  });
}

// The distance along an axis that shifts the most exact reading by its sd.
double LengthScales::FinestGauge(int axis) const {
  const double step = kDifference * box_.width(axis);
  double least = kInfinity;
  for (const Inspection& inspection : model_.inspections) {
    if (!Has(reduction_.AxesOf(inspection.reads.Directions()), axis)) continue;
    least = LeastPositive(
        least, Typical([&](const Vector& point) {
          const Vector here = reduction_.Lift(point);
          const Vector ahead = reduction_.Lift(Moved(point, step, kIdentity[axis]));
          return step *
                 std::abs(inspection.sd(here) / (inspection.reads(ahead) - inspection.reads(here)));
        }));
  }
  return least;
}

}  // namespace fettle
