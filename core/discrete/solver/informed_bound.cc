#include "core/discrete/solver/informed_bound.h"

#include <algorithm>
#include <vector>

#include "core/discrete/solver/outcomes.h"
#include "core/pomdp/change.h"
#include "core/pomdp/work.h"

namespace fettle {
namespace {

constexpr double kMostWork = 1.5e9;

// Sweeps end with the first that gains under this share of what all have.
constexpr double kLeastGain = 0.08;

double SweepWork(const PartedModel& model) {
  const DiscreteModel& source = *model.source;
  double work = 0;
  for (const auto [action, inspection] : model.choices) {
    const double results =
        1.0 * source.inspections[inspection].shows.entries().size() / source.states;
    const double terms = results * source.actions[action].to.entries().size();
    work +=
        terms * (2.0 * model.choices.size() + 8 * kScalarWork) + 100 * kScalarWork * source.states;
  }
  return work * model.points.horizon.value_or(1);
}

// One step from a state, after which each outcome gets the choice that is best on average.
void BackUp(const PartedModel& model, const CertainCosts& next, const Situation& at, int state,
            std::span<double> costs) {
  thread_local OutcomeFinder finder;
  thread_local std::vector<double> sums;
  const PointPart& part = model.points.parts[at.part];
  const Chance sure = {state, 1};
  for (std::size_t c = 0; c < costs.size(); ++c) {
    const PointChoice& choice = model.choices[c];
    costs[c] =
        part.actions[choice.action].costs[state] + part.sensors[choice.inspection].costs[state];
    for (const Outcome& outcome : finder.Find(model.points, at, {&sure, 1}, choice)) {
      sums.assign(costs.size(), 0);
      next.AddTo(outcome.situation, outcome.belief, 1, sums);
      costs[c] += model.points.discount * outcome.chance * std::ranges::min(sums);
    }
  }
}

// Once the budget is spent, some of the step's costs stay as they were.
void BackUpStep(const PartedModel& model, const CertainCosts& next, int step, CertainCosts& costs,
                Budget& budget) {
  const double work = SweepWork(model) / model.points.horizon.value_or(1);
  ForEach(model.states(), work, budget, [&](int state) {
    const Situation at = {step, model.partition.part_of[state]};
    const int place = model.partition.place_in_part[state];
    BackUp(model, next, at, place, costs[model.CornerOf(at, place)]);
  });
}

double CostAtStart(const PartedModel& model, const CertainCosts& costs) {
  double total = 0;
  for (const PointStart& start : model.points.starts) {
    std::vector<double> sums(model.choices.size());
    costs.AddTo({.part = start.part}, start.belief, start.chance, sums);
    total += std::ranges::min(sums);
  }
  return total;
}

// Takes the stepped costs, with the least that all later steps will add, where that is higher.
void Leap(const PartedModel& model, const CertainCosts& stepped, CertainCosts& costs) {
  Change change;
  for (int corner = 0; corner < costs.corners(); ++corner) {
    for (std::size_t c = 0; c < model.choices.size(); ++c) {
      if (costs[corner][c] < kLargestCost) change.Add(costs[corner][c], stepped[corner][c]);
    }
  }
  const double ahead = std::max(0.0, change.LeastAhead(model.points));
  for (int corner = 0; corner < costs.corners(); ++corner) {
    for (std::size_t c = 0; c < model.choices.size(); ++c)
      costs[corner][c] = std::max(costs[corner][c], stepped[corner][c] + ahead);
  }
}

}  // namespace

void InformCosts(const PartedModel& model, CertainCosts& costs, Budget& budget) {
  const double work = SweepWork(model);
  if (work > kMostWork) return;
  if (model.points.horizon) {
    for (int step = *model.points.horizon - 1; step >= 0 && !budget.Spent(); --step)
      BackUpStep(model, costs, step, costs, budget);
    return;
  }
  CertainCosts stepped = costs;
  const double first = CostAtStart(model, costs);
  for (double done = work, last = first; done <= kMostWork; done += work) {
    BackUpStep(model, costs, 0, stepped, budget);
    if (budget.Spent()) return;
    Leap(model, stepped, costs);
    const double now = CostAtStart(model, costs);
    if (now - last <= kLeastGain * (now - first) + model.RoundingError(now)) return;
    last = now;
  }
}

}  // namespace fettle
