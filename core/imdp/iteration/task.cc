#include "core/imdp/iteration/task.h"

#include <algorithm>
#include <cmath>

namespace fettle {

std::vector<StateIndex> Task::OpenStates() const {
  std::vector<StateIndex> states;
  for (StateIndex state = 0; state < ends.size(); ++state) {
    if (!ends[state]) states.push_back(state);
  }
  return states;
}

double Task::AllowedWidth(double size, double gap) const {
  constexpr double kTrifle = 1e-12;
  return std::max({gap * size, kTrifle * scale, absolute_gap});
}

Enclosure Task::Clip(const Enclosure& bounds) const {
  return {std::clamp(bounds.lower, range.lower, range.upper),
          std::clamp(bounds.upper, range.lower, range.upper)};
}

double LeastSize(const Enclosure& bounds) { return std::max({0.0, bounds.lower, -bounds.upper}); }

double WeightAhead(double discount, std::optional<int> steps) {
  if (steps && discount == 1) return *steps;
  const double share = steps ? -std::expm1(*steps * std::log(discount)) : 1;
  return share * discount / (1 - discount);
}

const PlanStage& IntervalPlan::StageFor(std::optional<int> steps_left) const {
  return stages[std::min<std::size_t>(steps_left.value_or(0), stages.size() - 1)];
}

Enclosure IntervalPlan::Bounds(const Task& task, StateIndex state,
                               std::optional<int> steps_left) const {
  Enclosure bounds = StageFor(steps_left).At(state);
  const int beyond = steps_left.value_or(0) - static_cast<int>(stages.size() - 1);
  if (beyond > 0 && !task.ends[state]) {
    const double weight = WeightAhead(task.discount, beyond);
    bounds = {bounds.lower + weight * drift.lower, bounds.upper + weight * drift.upper};
  }
  return task.Clip(bounds);
}

std::size_t IntervalPlan::bytes() const {
  return stages.size() * stages.front().bytes() + natures_values.size() * sizeof(double) +
         natures_tie_breaks.size() * sizeof(int);
}

}  // namespace fettle
