// What a system does over one cell and a box of controls.

#pragma once

#include <array>
#include <span>

#include "core/abstraction/intervals/axis_chances.h"
#include "core/abstraction/model.h"

namespace fettle::abstraction {

// Bounds that hold at all of the states, under all of the controls.
class CellMoves {
 public:
  CellMoves(const SystemModel& model, const StateBox& states, std::span<const Interval> controls)
      : model_(model) {
    std::ranges::copy(controls, std::copy_n(states.begin(), model.size(), box_.begin()));
  }

  // The variables, followed by the controls.
  std::span<const Interval> box() const {
    return std::span(box_).first(model_.size() + model_.control_count());
  }

  AxisMove Along(int axis) const {
    const SystemModel::Variable& variable = model_.variables[axis];
    if (variable.stays) return {{box_[axis].middle(), box_[axis].middle()}, {}};
    const Interval sd = RangeOf(variable.sd);
    return {RangeOf(variable.mean), {std::max(sd.low, 0.0), std::max(sd.high, 0.0)}};
  }

  Interval Cost() const { return RangeOf(model_.cost); }

 private:
  Interval RangeOf(const SystemModel::Function& function) const {
    return function.values.width() == 0 ? function.values : function.Enclose(box()).range;
  }

  const SystemModel& model_;
  std::array<Interval, kMaxSystemVariables + kMaxSystemControls> box_;
};

// Holds the cost from any state, at any step, under any controller.
inline Interval RangeOfAllValues(const SystemModel& model) {
  const double exit = model.FinalCost(Place::kOutside);
  Interval range = Hull(model.CostRange(model.horizon), {exit, exit});
  for (int left = 0; left < model.horizon.value_or(0); ++left) {
    range = Hull(range, model.CostRange(left));
  }
  return range;
}

// The box of one state.
inline StateBox BoxAt(const SystemState& state) {
  StateBox box;
  std::ranges::transform(state, box.begin(), [](double x) { return Interval{x, x}; });
  return box;
}

}  // namespace fettle::abstraction
