#include "core/pomdp/walk.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace fettle {
namespace {

// The chances of a random choice at any one step.
constexpr double kRandomAction = 0.03;
constexpr double kRandomInspection = 0.1;

// About the share of a guided walk's choices that are left to the policy.
constexpr double kGuideDoubt = 0.1;

// A walk ends once its belief has stood still for this many steps.
constexpr int kStandstill = 3;

bool AlarmIsPossible(const PointModel& model, const PointPart& part,
                     std::span<const Entry> predicted, const Sensor& sensor) {
  const std::vector<int>& class_of = part.views[sensor.view].class_of;
  return model.forced_action && std::ranges::any_of(predicted, [&](const Entry& entry) {
           return model.IsAlarm(sensor, sensor.by_class[class_of[entry.index]].back().index);
         });
}

PointChoice RandomChoice(const PointModel& model, Random& random) {
  const int action = random.Below(model.actions());
  const std::vector<int>& inspections = model.inspections[action];
  return {action, inspections[random.Below(static_cast<int>(inspections.size()))]};
}

// The policy's choice, or now and then another that is allowed.
PointChoice Explore(const PointModel& model, const Visit& here, PointChoice choice,
                    std::optional<PointChoice> wanted, Random& random) {
  const auto allowed = [&](int action) {
    return model.Allows(here.part, action, here.alarmed) &&
           model.rules.AllowAction(here.standing(), action) &&
           model.parts[here.part].actions[action].costs.Expect(here.belief) < kLargestCost;
  };
  if (wanted && allowed(wanted->action)) choice = *wanted;
  if (random.Uniform() < kRandomAction) {
    const PointChoice other = RandomChoice(model, random);
    if (allowed(other.action)) choice.action = other.action;
  }
  const std::vector<int>& inspections = model.inspections[choice.action];
  if (random.Uniform() < kRandomInspection ||
      std::ranges::count(inspections, choice.inspection) == 0)
    choice.inspection = inspections[random.Below(static_cast<int>(inspections.size()))];
  while (!model.rules.AllowInspection(here.counters, choice.action, choice.inspection))
    choice.inspection = inspections[random.Below(static_cast<int>(inspections.size()))];
  return choice;
}

const PointMove& DrawMove(const PointAction& action, int state, Random& random) {
  const auto chance = [&](const PointMove& move) { return move.chance[state]; };
  return action.moves[DrawPosition(action.moves, random.Uniform(), chance)];
}

}  // namespace

Visit StartVisit(const PointStart& start) {
  Visit visit = {{.part = start.part}};
  ToBelief(start.belief, visit.belief);
  return visit;
}

std::vector<Visit> Walk(const PointModel& model, const Stages& stages, Visit start,
                        const Route& route, Random& random, Budget& budget) {
  const int length = route.length;
  const double guided = route.guided ? std::pow(random.Uniform(), kGuideDoubt) : 0;
  const PointChoice detour_choice = RandomChoice(model, random);
  const int detour_begin = random.Uniform() < 0.5 ? 0 : random.Below(length / 2);
  const int detour_end = route.detour ? detour_begin + 1 + random.Below(length / 2) : 0;

  std::vector<Visit> visits;
  const float leeway = start.leeway;
  Visit here = std::move(start);
  BeliefMaker predictor;
  BeliefMaker observer;
  const bool timeless = stages.index.schedule().size() == 1;
  bool alarm_wanted = true;
  int state = DrawIndex(here.belief, random);
  for (int t = 0, still = 0; t < length && model.horizon != here.step && !budget.Spent(); ++t) {
    const int stage = stages.index(here);
    const AlphaSet& alphas = stages[stage].alphas;
    const Alpha& best = alphas[alphas.Best(here.belief, here.alarmed).column];
    if (route.guide != nullptr &&
        Expect(here.belief, best.values.get()) <=
            Expect(here.belief, route.guide->costs[stage].data()) + route.tolerance)
      break;
    std::optional<PointChoice> other;
    if (t >= detour_begin && t < detour_end) other = detour_choice;
    if (guided > 0 && random.Uniform() < guided) other = route.guide->choices[stage][state];
    const PointChoice choice = Explore(model, here, best.choice, other, random);
    const PointMove& move = DrawMove(model.parts[here.part].actions[choice.action], state, random);
    const std::span<const Entry> predicted = predictor.Predict(model, here.belief, move);
    here.action = choice.action;
    here.leeway = leeway;
    const Visit& last = visits.emplace_back(std::move(here));
    if (predicted.empty()) break;

    const PointPart& part = model.parts[move.part];
    const Sensor& sensor = part.sensors[choice.inspection];
    const int step = last.step + 1;
    const Counters counters = After(model.rules, last.counters, choice.action, choice.inspection);
    const auto observe = [&](int outcome) {
      const std::span<const Entry> posterior =
          observer.Observe(part, predicted, choice.inspection, outcome);
      return Visit{{step, move.part, model.IsAlarm(sensor, outcome), counters},
                   {posterior.begin(), posterior.end()}};
    };
    const Entry sure = {state, 1};
    const std::span<const Entry> arrivals =
        guided > 0 ? observer.Predict(model, {&sure, 1}, move) : predicted;
    if (arrivals.empty()) break;
    state = DrawIndex(arrivals, random);
    here = observe(DrawIndex(sensor.by_class[part.views[sensor.view].class_of[state]], random));
    still = here.part == last.part && here.belief == last.belief ? still + 1 : 0;
    if (here.belief.empty() || (still >= kStandstill && timeless && t >= detour_end)) break;

    // A good policy seldom meets an alarm, yet it must know what one costs.
    if (alarm_wanted && model.horizon != step && AlarmIsPossible(model, part, predicted, sensor)) {
      visits.push_back(observe(sensor.outcomes() - 1));
      visits.back().action = *model.forced_action;
      alarm_wanted = !timeless;
    }
  }
  return visits;
}

}  // namespace fettle
