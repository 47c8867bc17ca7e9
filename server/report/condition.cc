#include "server/report/condition.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "server/report/axis.h"

namespace fettle::report {
namespace {

constexpr int kBisections = 50;
constexpr int kCurvePoints = 200;

// Where `holds` changes between the ends, or the high end if it does not.
double Boundary(Interval ends, const std::function<bool(double)>& holds) {
  const bool at_low = holds(ends.low);
  for (int i = 0; i < kBisections; ++i) {
    const double middle = ends.middle();
    (holds(middle) == at_low ? ends.low : ends.high) = middle;
  }
  return ends.middle();
}

bool DependsOnlyOn(const StateFunction& function, const Vector& direction, const Range& range) {
  std::vector<Vector> directions = function.Directions();
  directions.push_back(direction);
  return directions.size() > 1 && ReduceToBasis(directions, range).size() == 1;
}

// How much the failure's margin changes across each variable's range, with the others at its
// middle.
Vector Sway(const ContinuousModel& model) {
  const Vector middle = Moved(Scaled(model.range.min, 0.5), 0.5, model.range.max);
  Vector sway{};
  for (int i = 0; i < model.size(); ++i) {
    Extent margins;
    for (const double share : {-0.5, 0.0, 0.5}) {
      margins.Add(
          model.failure->margin(Moved(middle, share * model.range.width(i), DirectionOf(i))));
    }
    sway[i] = margins.width();
  }
  return sway;
}

}  // namespace

std::optional<int> VariableOf(const Vector& direction) {
  if (std::ranges::count(direction, 0.0) != kMaxVariables - 1) return std::nullopt;
  return std::ranges::find_if(direction, [](double entry) { return entry != 0; }) -
         direction.begin();
}

Vector ConditionOf(const ContinuousModel& model) {
  if (!model.failure) return DirectionOf(0);
  const std::vector<Vector> basis = ReduceToBasis(model.failure->margin.Directions(), model.range);
  if (basis.size() == 1) return basis.front();
  const Vector sway = Sway(model);
  return DirectionOf(static_cast<int>(std::ranges::max_element(sway) - sway.begin()));
}

std::optional<double> FailureLimit(const ContinuousModel& model, const Vector& direction) {
  if (!model.failure || !DependsOnlyOn(model.failure->margin, direction, model.range)) {
    return std::nullopt;
  }
  const auto point = [&](double share) {
    return model.range.PointAlong(direction, share, model.range.min);
  };
  const auto fails = [&](double share) { return model.failure->Holds(point(share)); };
  const Interval shares = {-1e-6, 1 + 1e-6};  // A limit may lie at the very end of the range.
  if (fails(shares.low) == fails(shares.high)) return std::nullopt;
  return Dot(direction, point(Boundary(shares, fails)));
}

GaugeScale::GaugeScale(const ContinuousModel& model, int variable, int inspection)
    : model_(&model),
      variable_(variable),
      inspection_(inspection),
      values_{model.range.min[variable] - model.range.width(variable),
              model.range.max[variable] + model.range.width(variable)} {}

std::optional<GaugeScale> GaugeScale::Find(const ContinuousModel& model, int variable) {
  std::optional<GaugeScale> scale;
  for (int i = 0; i < std::ssize(model.inspections); ++i) {
    const Inspection& gauge = model.inspections[i];
    if (gauge.kind != Inspection::Kind::kReading ||
        !DependsOnlyOn(gauge.reads, DirectionOf(variable), model.range)) {
      continue;
    }
    if (gauge.reads.affine() || scale) return std::nullopt;
    scale = GaugeScale(model, variable, i);
  }
  if (!scale) return std::nullopt;
  std::vector<double> curve;
  for (int i = 0; i <= kCurvePoints; ++i) {
    curve.push_back(scale->Reading(scale->values_.low + scale->values_.width() * i / kCurvePoints));
  }
  return std::ranges::is_sorted(curve) && curve.front() < curve.back() ? scale : std::nullopt;
}

double GaugeScale::Reading(double value) const {
  Vector state = model_->range.min;
  state[variable_] = std::clamp(value, values_.low, values_.high);
  return model_->inspections[inspection_].reads(state);
}

double GaugeScale::Value(double reading) const {
  if (reading <= Reading(values_.low)) return values_.low;
  return Boundary(values_, [&](double value) { return Reading(value) < reading; });
}

}  // namespace fettle::report
