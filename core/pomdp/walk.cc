#include "core/pomdp/walk.h"

#include <algorithm>
#include <utility>

namespace fettle {
namespace {

// The chances of a random choice at any one step.
constexpr double kRandomAction = 0.03;
constexpr double kRandomInspection = 0.1;

int Draw(std::span<const Entry> chances, Random& random) {
  double uniform = random.Uniform();
  for (const Entry& entry : chances) {
    if ((uniform -= entry.weight) < 0) return entry.index;
  }
  return std::ranges::max(chances, {}, &Entry::weight).index;
}

bool AlarmIsPossible(const PointModel& model, std::span<const Entry> predicted, int inspection) {
  const Sensor& sensor = model.sensors[inspection];
  const std::vector<int>& class_of = model.views[sensor.view].class_of;
  return model.forced_action && std::ranges::any_of(predicted, [&](const Entry& entry) {
           return model.IsAlarm(inspection, sensor.by_class[class_of[entry.index]].back().index);
         });
}

}  // namespace

std::vector<Visit> Walk(const PointModel& model, const Stages& stages, Visit start, int length,
                        bool detour, Random& random, Budget& budget) {
  const int actions = static_cast<int>(model.actions.size());
  const int inspections = static_cast<int>(model.sensors.size());
  const AlphaSet::Label detour_choice = {random.Below(actions), random.Below(inspections)};
  const int detour_begin = random.Uniform() < 0.5 ? 0 : random.Below(length / 2);
  const int detour_end = detour ? detour_begin + 1 + random.Below(length / 2) : 0;

  std::vector<Visit> visits;
  const float leeway = start.leeway;
  Visit here = std::move(start);
  BeliefMaker predictor;
  BeliefMaker observer;
  bool alarm_wanted = true;
  for (int t = 0; t < length && model.horizon != here.step && !budget.Spent(); ++t) {
    const AlphaSet& alphas = stages[stages.IndexAt(here.step)].alphas;
    AlphaSet::Label choice = t >= detour_begin && t < detour_end
                                 ? detour_choice
                                 : alphas.label(alphas.Best(here.belief, here.alarmed).column);
    if (random.Uniform() < kRandomAction) choice.action = random.Below(actions);
    if (random.Uniform() < kRandomInspection) choice.inspection = random.Below(inspections);
    if (here.alarmed) choice.action = model.forced_action.value_or(choice.action);

    const std::span<const Entry> predicted = predictor.Predict(model, here.belief, choice.action);
    const auto observe = [&](int outcome) {
      const std::span<const Entry> posterior =
          observer.Observe(model, predicted, choice.inspection, outcome);
      return SparseBelief(posterior.begin(), posterior.end());
    };
    const Sensor& sensor = model.sensors[choice.inspection];
    const int of = model.views[sensor.view].class_of[Draw(predicted, random)];
    const int outcome = Draw(sensor.by_class[of], random);
    const int step = here.step + 1;
    here.leads_to_fresh_start = model.actions[choice.action].transition->forgets();
    here.leeway = leeway;
    visits.push_back(std::move(here));
    here = {observe(outcome), step, model.IsAlarm(choice.inspection, outcome)};

    // A good policy seldom meets an alarm, yet it must know what one costs.
    if (alarm_wanted && model.horizon != step &&
        AlarmIsPossible(model, predicted, choice.inspection)) {
      visits.push_back({observe(sensor.outcomes() - 1), step, true, true});
      alarm_wanted = model.horizon.has_value();
    }
  }
  return visits;
}

}  // namespace fettle
