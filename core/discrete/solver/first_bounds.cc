#include "core/discrete/solver/first_bounds.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/pomdp/change.h"
#include "core/pomdp/work.h"

namespace fettle {
namespace {

using Values = std::vector<double>;  // By state, part by part.

// Sets `values` to the cost of one step that is followed by `next`, or by nothing if that is null.
using Step = std::function<void(const Values* next, Values& values)>;

// Iteration ends within this share of the values' size, or the rough one once it has been dear.
constexpr double kFine = 1e-10;
constexpr double kRough = 1e-4;
constexpr double kCheapSteps = 1e6;  // In entries of transitions.
constexpr double kDearSteps = 1e9;

int BlindPlanCount(const PartedModel& model) {
  constexpr double kManyEntries = 2e5;
  const double entries = static_cast<double>(model.states()) * model.points.horizon.value_or(1);
  return entries > kManyEntries ? 1 : std::min(model.points.actions() + 1, kBlock / 2);
}

// The discounted expectation of `next` after an action in one part.
void LookAhead(const PartedModel& model, int part, int action, const Values* next,
               std::span<double> values) {
  std::ranges::fill(values, 0);
  if (next == nullptr) return;
  Transition::Scratch unused;
  for (const PointMove& move : model.points.parts[part].actions[action].moves)
    move.transition->Pull(std::span(*next).subspan(model.first_of_part[move.part]), values, unused);
  for (double& value : values) value *= model.points.discount;
}

// A bound on the fixed point, from below or from above.
Values BoundEndless(const PartedModel& model, const Step& step, double step_work, bool from_below,
                    Budget& budget) {
  Values values(model.states());
  Values next(model.states());
  for (double work = 0;; work += step_work) {
    step(work == 0 ? nullptr : &next, values);
    Change change;
    for (int state = 0; state < model.states(); ++state) change.Add(next[state], values[state]);
    const double ahead =
        from_below ? change.LeastAhead(model.points) : change.MostAhead(model.points);
    double size = 0;
    for (const PointStart& start : model.points.starts) {
      const double at_start = Expect(start.belief, &values[model.first_of_part[start.part]]);
      size += start.chance * std::abs(at_start + ahead);
    }
    const double wanted = (work < kCheapSteps ? kFine : kRough) * size;
    const double spread = change.greatest - change.least - change.Rounding(model.points);
    if (Change::Ahead(model.points, spread) <= wanted + model.closed_gap || work > kDearSteps ||
        budget.Spent()) {
      for (double& value : values) value += ahead;
      return values;
    }
    std::swap(values, next);
  }
}

// Calls `take` with a bound for each step, the last first. Once the budget is spent, a step is
// followed by the extreme of the next values alone.
void BoundSteps(const PartedModel& model, const Step& step, bool from_below, Budget& budget,
                const std::function<void(int step, const Values&)>& take) {
  Values values(model.states());
  Values next(model.states());
  for (int t = *model.points.horizon - 1; t >= 0; --t) {
    const bool hurried = budget.Spent();
    step(hurried ? nullptr : &next, values);
    if (hurried) {
      const double beyond = from_below ? std::ranges::min(next) : std::ranges::max(next);
      for (double& value : values) value += model.points.discount * beyond;
    }
    take(t, values);
    std::swap(values, next);
  }
}

double StepWork(const PartedModel& model, int action) {
  return static_cast<double>(model.source->actions[action].to.entries().size()) + model.states() +
         32.0 * static_cast<double>(model.points.parts.size());
}

// Calls `task` for every part, even once the budget is spent.
void ForEachPart(const PartedModel& model, double entries, Budget& budget,
                 const std::function<void(int part)>& task) {
  const int parts = static_cast<int>(model.points.parts.size());
  const int runs = static_cast<int>(std::min<double>(1 + kScalarWork * entries / kTaskWork, parts));
  budget.ParallelFor(runs, [&](int run) {
    for (int part = run; part < parts; part += runs) task(part);
  });
}

// By part, the choices in order of their average cost where the state is seen. Those that are not
// allowed throughout are left out.
std::vector<std::vector<int>> RankChoices(const PartedModel& model, const CertainCosts& certain) {
  std::vector<std::vector<int>> ranked(model.points.parts.size());
  for (int part = 0; part < ranked.size(); ++part) {
    std::vector<double> sums(model.choices.size());
    for (int state = 0; state < model.points.parts[part].states; ++state) {
      const Chance sure = {state, 1};
      certain.AddTo({.part = part}, {&sure, 1}, 1, sums);
    }
    for (int choice = 0; choice < sums.size(); ++choice) {
      if (sums[choice] < kLargestCost) ranked[part].push_back(choice);
    }
    std::ranges::stable_sort(ranked[part], {}, [&](int choice) { return sums[choice]; });
  }
  return ranked;
}

// Adds the plan that makes one given choice in each part.
void AddBlindPlan(const PartedModel& model, const std::vector<int>& by_part, Stages& stages,
                  Budget& budget) {
  const int parts = static_cast<int>(by_part.size());
  const double work = 4 * StepWork(model, model.choices[by_part[0]].action);
  const Step step = [&](const Values* next, Values& values) {
    ForEachPart(model, work, budget, [&](int p) {
      const PointPart& part = model.points.parts[p];
      const PointChoice& choice = model.choices[by_part[p]];
      const std::span<double> own = std::span(values).subspan(model.first_of_part[p], part.states);
      LookAhead(model, p, choice.action, next, own);
      part.actions[choice.action].costs.AddTo(own);
      part.sensors[choice.inspection].costs.AddTo(own);
    });
  };
  const auto add = [&](int t, const Values& values) {
    for (int p = 0; p < parts; ++p) {
      const int states = model.points.parts[p].states;
      auto own = std::make_shared<double[]>(states);
      std::copy_n(&values[model.first_of_part[p]], states, own.get());
      stages[stages.index(t, p)].alphas.Add({model.choices[by_part[p]], false, std::move(own)});
    }
  };
  if (!model.points.horizon) {
    add(0, BoundEndless(model, step, work, /*from_below=*/false, budget));
    return;
  }
  if (stages.back().alphas.size() == 0) add(*model.points.horizon, Values(model.states()));
  BoundSteps(model, step, /*from_below=*/false, budget, add);
}

}  // namespace

CertainCosts::CertainCosts(const PartedModel& model)
    : model_(&model), choices_(model.choices.size()), costs_(Bytes(model) / sizeof(double)) {}

std::size_t CertainCosts::Bytes(const PartedModel& model) {
  return sizeof(double) * model.states() * model.points.horizon.value_or(1) * model.choices.size();
}

void CertainCosts::AddTo(const Situation& situation, std::span<const Chance> belief, double weight,
                         std::span<double> sums) const {
  AddRows((*this)[CornerOf(situation, 0)].data(), belief, 0, weight, sums);
}

CertainCosts SolveFullyObserved(const PartedModel& model, Budget& budget) {
  CertainCosts certain(model);
  int now = model.points.horizon.value_or(1) - 1;
  double work = 0;
  for (int action = 0; action < model.points.actions(); ++action) work += StepWork(model, action);
  const Step step = [&](const Values* next, Values& values) {
    std::ranges::fill(values, kBarred);
    ForEachPart(model, work, budget, [&](int p) {
      const Situation at = {now, p};
      const PointPart& part = model.points.parts[at.part];
      Values ahead(part.states);
      for (std::size_t c = 0; c < model.choices.size(); ++c) {
        const auto [action, inspection] = model.choices[c];
        if (c == 0 || model.choices[c - 1].action != action)
          LookAhead(model, at.part, action, next, ahead);
        for (int state = 0; state < part.states; ++state) {
          const double cost = ahead[state] + part.actions[action].costs[state] +
                              part.sensors[inspection].costs[state];
          certain[certain.CornerOf(at, state)][c] = cost;
          double& value = values[model.first_of_part[at.part] + state];
          value = std::min(value, cost);
        }
      }
    });
  };
  // What a bound adds to a state's value, it adds to the cost of each choice there.
  const auto settle = [&](int t, const Values& values) {
    for (int state = 0; state < model.states(); ++state) {
      const std::span<double> costs = certain[certain.CornerOf({.step = t}, state)];
      const double added = values[state] - std::ranges::min(costs);
      for (double& cost : costs) cost += added;
    }
    now = t - 1;
  };
  if (model.points.horizon) {
    BoundSteps(model, step, /*from_below=*/true, budget, settle);
  } else {
    settle(0, BoundEndless(model, step, work, /*from_below=*/true, budget));
  }
  return certain;
}

Stages BlindPlans(const PartedModel& model, const CertainCosts& certain, Budget& budget) {
  Stages stages(model.points);
  const std::vector<std::vector<int>> ranked = RankChoices(model, certain);
  std::vector<int> by_part(ranked.size());
  for (int part = 0; part < ranked.size(); ++part) by_part[part] = ranked[part][0];
  AddBlindPlan(model, by_part, stages, budget);

  const std::vector<int>& at_start = ranked[model.points.starts[0].part];
  const int count = std::min<int>(BlindPlanCount(model) - 1, at_start.size());
  for (int rank = ranked.size() == 1 ? 1 : 0; rank < count && !budget.Spent(); ++rank) {
    for (int part = 0; part < ranked.size(); ++part) {
      const bool allowed = std::ranges::count(ranked[part], at_start[rank]) > 0;
      by_part[part] = allowed ? at_start[rank] : ranked[part][0];
    }
    AddBlindPlan(model, by_part, stages, budget);
  }
  return stages;
}

std::size_t BlindPlansBytes(const PartedModel& model) {
  constexpr std::size_t kBytesPerStage = 2048;
  const std::size_t per_state = sizeof(float) * kBlock + sizeof(double) * BlindPlanCount(model);
  return (per_state * model.states() + kBytesPerStage * model.points.parts.size()) *
         (model.points.horizon.value_or(0) + std::size_t{1});
}

}  // namespace fettle
