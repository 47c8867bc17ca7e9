#include "core/pomdp/first_plans.h"

#include <algorithm>

namespace fettle {

Stages RepeatSafest(const PointModel& model) {
  const PointPart& part = model.parts[0];
  const auto step_cost = [&](int a, int state) {
    const PointAction& action = part.actions[a];
    return action.costs[state] + part.sensors[0].costs[state] +
           std::max(0.0, action.arrival_costs[state]);
  };
  std::vector<double> worst_steps(model.actions(), -kBarred);
  for (int a = 0; a < model.actions(); ++a) {
    for (int state = 0; state < part.states; ++state)
      worst_steps[a] = std::max(worst_steps[a], step_cost(a, state));
  }
  const int safest = static_cast<int>(std::ranges::min_element(worst_steps) - worst_steps.begin());
  const int forced = model.forced_action.value_or(safest);
  const double worst = worst_steps[forced];

  Stages stages(model);
  double beyond = model.horizon ? 0 : worst / (1 - model.discount);
  if (model.horizon)
    stages.back().alphas.Add({{forced, 0}, true, std::make_shared<double[]>(part.states)});
  for (int step = model.horizon.value_or(1) - 1; step >= 0; --step) {
    for (const int action : {safest, forced}) {
      auto values = std::make_shared<double[]>(part.states);
      for (int state = 0; state < part.states; ++state)
        values[state] = step_cost(action, state) + model.discount * beyond;
      stages[step].alphas.Add({{action, 0}, action == model.forced_action, std::move(values)});
    }
    beyond = worst + model.discount * beyond;
  }
  return stages;
}

}  // namespace fettle
