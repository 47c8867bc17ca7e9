// The fewest coordinates in which a model is still exactly itself.
//
// Costs, failure and inspections see the state only along certain directions, and those directions
// move depending on certain others. If these close up in sums of separate variables, the sums have
// independent noise too, and form a smaller model with the same optimum.

#pragma once

#include <vector>

#include "core/continuous/model.h"

namespace fettle {

// A set of axes, a bit for each.
using AxisSet = unsigned;

constexpr bool Has(AxisSet set, int axis) { return ((set >> axis) & 1U) != 0; }

// Must not outlive the model. Thread-safe.
class Reduction {
 public:
  explicit Reduction(const ContinuousModel& model);

  // With the `directions()` of an earlier one.
  Reduction(const ContinuousModel& model, std::vector<Vector> directions);

  const ContinuousModel& model() const { return model_; }
  const std::vector<Vector>& directions() const { return directions_; }
  int axes() const { return static_cast<int>(directions_.size()); }

  // The model's range, or any other box of states, along the axes.
  Range Project(const Range& box) const;
  Vector Project(const Vector& state) const;
  Gaussian Project(const Gaussian& gaussian) const;

  // A state with these coordinates, within the model's range if they are.
  Vector Lift(const Vector& point) const;

  // Where an action takes a state, along the axes.
  Landing Land(const Vector& state, int action) const;

  // The axes that a function of the state depends on.
  AxisSet AxesOf(const std::vector<Vector>& directions) const;

  // The axes that an axis's move depends on.
  AxisSet AxesOfMove(int action, int axis) const;

  // Whether the action leaves the axis exactly as it is.
  bool Stays(int action, int axis) const;

  // Whether the action leads to the same place from everywhere.
  bool Forgets(int action) const;

 private:
  const ContinuousModel& model_;
  std::vector<Vector> directions_;  // No two share a variable. The most observed comes first.
  Range range_;
};

// The directions that an inspection's result depends on.
std::vector<Vector> SeenDirections(const Inspection& inspection);

}  // namespace fettle
