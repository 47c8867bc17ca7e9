#include "core/continuous/lattice/reduction.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/continuous/outcome_chances.h"

namespace fettle {
namespace {

void Append(std::vector<Vector>& to, const std::vector<Vector>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// The mean of `direction . s'` under the action, and the directions that its sd depends on.
Shape ShapeOfMove(const Action& action, const Vector& direction) {
  Shape shape;
  for (std::size_t i = 0; i < action.moves.size(); ++i) {
    if (direction[i] == 0) continue;
    const Shape& mean = action.moves[i].mean.shape();
    shape.offset += direction[i] * mean.offset;
    shape.slope = Moved(shape.slope, direction[i], mean.slope);
    Append(shape.curved_directions, mean.curved_directions);
    Append(shape.curved_directions, action.moves[i].sd.Directions());
  }
  return shape;
}

std::vector<Vector> DirectionsOfMove(const Action& action, const Vector& direction) {
  Shape shape = ShapeOfMove(action, direction);
  shape.curved_directions.push_back(shape.slope);
  return shape.curved_directions;
}

std::vector<Vector> DirectionsThatShow(const ContinuousModel& model) {
  std::vector<Vector> directions = model.cost.Directions();
  if (model.failure) {
    Append(directions, model.failure->margin.Directions());
    Append(directions, model.failure->cost.Directions());
  }
  for (const Action& action : model.actions) Append(directions, action.cost.Directions());
  for (const Inspection& inspection : model.inspections) {
    Append(directions, inspection.cost.Directions());
    Append(directions, SeenDirections(inspection));
  }
  return directions;
}

// Where two directions share a variable their noise is correlated, so each of their variables
// becomes a direction of its own.
std::vector<Vector> UntangledVariables(const std::vector<Vector>& basis, int size) {
  std::vector<Vector> variables;
  for (int i = 0; i < size; ++i) {
    const auto uses = std::ranges::count_if(basis, [&](const Vector& row) { return row[i] != 0; });
    if (uses > 1) variables.push_back(kIdentity[i]);
  }
  return variables;
}

std::vector<Vector> CloseUnderMoves(const ContinuousModel& model) {
  std::vector<Vector> basis = ReduceToBasis(DirectionsThatShow(model), model.range);
  if (basis.empty()) basis.push_back(kIdentity[0]);
  while (true) {
    std::vector<Vector> wider = basis;
    for (const Vector& direction : basis) {
      for (const Action& action : model.actions) Append(wider, DirectionsOfMove(action, direction));
    }
    wider = ReduceToBasis(wider, model.range);
    if (wider.size() <= basis.size()) {
      Append(wider, UntangledVariables(basis, model.size()));
      wider = ReduceToBasis(wider, model.range);
    }
    if (wider.size() <= basis.size()) return basis;
    basis = wider;
  }
}

}  // namespace

std::vector<Vector> SeenDirections(const Inspection& inspection) {
  if (inspection.outcomes) return inspection.outcomes->directions();
  std::vector<Vector> directions = inspection.reads.Directions();
  Append(directions, inspection.sd.Directions());
  return directions;
}

Reduction::Reduction(const ContinuousModel& model)
    : model_(model), directions_(CloseUnderMoves(model)) {
  // States that look alike then lie next to each other, and are summed in one run.
  std::vector<std::pair<int, Vector>> by_watchers;
  for (int axis = 0; axis < axes(); ++axis) {
    int watchers = model.failure && Has(AxesOf(model.failure->margin.Directions()), axis) ? 1 : 0;
    for (const Inspection& inspection : model.inspections) {
      watchers += Has(AxesOf(SeenDirections(inspection)), axis) ? 2 : 0;
    }
    by_watchers.emplace_back(watchers, directions_[axis]);
  }
  std::ranges::sort(by_watchers, std::greater());
  for (int axis = 0; axis < axes(); ++axis) directions_[axis] = by_watchers[axis].second;
  range_ = Project(model.range);
}

Reduction::Reduction(const ContinuousModel& model, std::vector<Vector> directions)
    : model_(model), directions_(std::move(directions)), range_(Project(model.range)) {}

Range Reduction::Project(const Range& box) const {
  Range projected = {.size = axes()};
  for (int axis = 0; axis < axes(); ++axis) {
    const Interval span = box.Along(directions_[axis]);
    projected.min[axis] = span.low;
    projected.max[axis] = span.high;
  }
  return projected;
}

Vector Reduction::Project(const Vector& state) const {
  Vector point{};
  for (int axis = 0; axis < axes(); ++axis) point[axis] = Dot(directions_[axis], state);
  return point;
}

Gaussian Reduction::Project(const Gaussian& gaussian) const {
  Gaussian projected = {axes(), gaussian.weight, Project(gaussian.mean)};
  for (int axis = 0; axis < axes(); ++axis) {
    projected.covariance[axis] = Project(CovarianceWith(gaussian, directions_[axis]));
  }
  return projected;
}

Vector Reduction::Lift(const Vector& point) const {
  Vector state = model_.range.min;
  for (int axis = 0; axis < axes(); ++axis) {
    const double share = (point[axis] - range_.min[axis]) / range_.width(axis);
    state = model_.range.PointAlong(directions_[axis], share, state);
  }
  return state;
}

Landing Reduction::Land(const Vector& state, int action) const {
  const Landing full = model_.Land(state, action);
  Landing landing = {.mean = Project(full.mean)};
  for (int axis = 0; axis < axes(); ++axis) {
    double variance = 0;
    for (int i = 0; i < model_.size(); ++i)
      variance += std::pow(directions_[axis][i] * full.sd[i], 2);
    // Anything this large lands on an edge node, and must not overflow on the way there.
    constexpr double kHuge = 1e150;
    landing.mean[axis] = std::fmin(std::fmax(landing.mean[axis], -kHuge), kHuge);
    landing.sd[axis] = std::fmin(std::sqrt(variance), kHuge);
  }
  return landing;
}

AxisSet Reduction::AxesOf(const std::vector<Vector>& directions) const {
  AxisSet set = 0;
  for (const Vector& direction : directions) {
    for (int axis = 0; axis < axes(); ++axis) {
      if (Dot(direction, directions_[axis]) != 0) set |= 1U << axis;
    }
  }
  return set;
}

AxisSet Reduction::AxesOfMove(int action, int axis) const {
  return AxesOf(DirectionsOfMove(model_.actions[action], directions_[axis]));
}

bool Reduction::Forgets(int action) const {
  for (int axis = 0; axis < axes(); ++axis) {
    if (AxesOfMove(action, axis) != 0) return false;
  }
  return true;
}

bool Reduction::Stays(int action, int axis) const {
  const Shape shape = ShapeOfMove(model_.actions[action], directions_[axis]);
  return shape.curved_directions.empty() && shape.offset == 0 && shape.slope == directions_[axis] &&
         Land(model_.range.min, action).sd[axis] == 0;
}

}  // namespace fettle
