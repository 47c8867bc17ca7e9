#include "core/pomdp/first_plans.h"

#include <algorithm>
#include <ranges>

namespace fettle {
namespace {

double StepCost(const PointPart& part, PointChoice choice, int state) {
  const PointAction& action = part.actions[choice.action];
  return action.costs[state] + part.sensors[choice.inspection].costs[state] +
         std::max(0.0, action.arrival_costs[state]);
}

double WorstStep(const PointPart& part, PointChoice choice) {
  double worst = -kBarred;
  for (int state = 0; state < part.states; ++state)
    worst = std::max(worst, StepCost(part, choice, state));
  return worst;
}

}  // namespace

Stages RepeatSafest(const PointModel& model) {
  const PointPart& part = model.parts[0];
  std::vector<std::pair<double, PointChoice>> choices;  // The safest first.
  for (int action = 0; action < model.actions(); ++action) {
    for (int i = 0; i < (model.rules.inspect_every ? part.sensors.size() : 1); ++i)
      choices.emplace_back(WorstStep(part, {action, i}), PointChoice{action, i});
  }
  std::ranges::sort(choices);
  const auto safest = [&](Situation at, bool alarmed) {
    at.alarmed = alarmed && model.forced_action;
    return *std::ranges::find_if(choices | std::views::values, [&](PointChoice choice) {
      return model.Allows(0, choice.action, at.alarmed) &&
             model.rules.Allow(at.standing(), choice.action, choice.inspection);
    });
  };
  // Rules may forbid the forced action, and make any other the only one.
  const double worst =
      model.rules.keep_time() ? choices.back().first : WorstStep(part, safest({}, true));

  Stages stages(model);
  std::vector<double> beyond(model.horizon.value_or(0) + 1);  // By step.
  for (int step = model.horizon.value_or(0) - 1; step > 0; --step)
    beyond[step - 1] = worst + model.discount * beyond[step];
  if (!model.horizon) beyond[0] = worst / (1 - model.discount);
  for (int stage = 0; stage < stages.size(); ++stage) {
    const Situation at = stages.index.SituationOf(stage);
    if (model.horizon == at.step) {
      stages[stage].alphas.Add({safest(at, true), true, std::make_shared<double[]>(part.states)});
      continue;
    }
    for (const bool alarmed : {false, true}) {
      const PointChoice choice = safest(at, alarmed);
      auto values = std::make_shared<double[]>(part.states);
      for (int state = 0; state < part.states; ++state) {
        values[state] =
            StepCost(part, choice, state) + model.discount * beyond[model.horizon ? at.step : 0];
      }
      stages[stage].alphas.Add(MakeAlpha(model, at, choice, std::move(values)));
    }
  }
  return stages;
}

}  // namespace fettle
