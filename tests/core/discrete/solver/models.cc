#include "tests/core/discrete/solver/models.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace fettle {
namespace {

constexpr int kConditions = 3;

using Masses = std::map<int, double>;  // By state. They need not sum to 1.

std::vector<double> RandomChances(int count, Random& random) {
  std::vector<double> chances(count);
  chances[random.Below(count)] = 0.3;
  double total = 0;
  for (double& chance : chances) total += chance += random.Below(3) == 0 ? 0 : random.Uniform();
  for (double& chance : chances) chance /= total;
  return chances;
}

double CostFrom(const DiscreteModel& model, const Masses& masses, int step,
                const DiscretePolicy* policy);

double CostOfChoice(const DiscreteModel& model, const Masses& masses, int step, int a, int i,
                    const DiscretePolicy* policy) {
  const DiscreteInspection& inspection = model.inspections[i];
  double cost = 0;
  std::map<std::pair<int, int>, Masses> by_news;
  for (const auto& [state, mass] : masses) {
    if (!model.actions[a].AllowedIn(state)) return std::numeric_limits<double>::infinity();
    cost += mass * (model.actions[a].costs[state] + inspection.costs[state]);
    for (const Chance& to : model.actions[a].to[state]) {
      for (const Chance& seen : inspection.shows[to.index])
        by_news[{model.ObservedIn(to.index), seen.index}][to.index] +=
            mass * to.weight * seen.weight;
    }
  }
  for (const auto& [news, next] : by_news)
    cost += model.discount * CostFrom(model, next, step + 1, policy);
  return cost;
}

double CostFrom(const DiscreteModel& model, const Masses& masses, int step,
                const DiscretePolicy* policy) {
  if (step == *model.horizon) return 0;
  if (policy != nullptr) {
    double total = 0;
    for (const auto& [state, mass] : masses) total += mass;
    DiscreteBelief belief = {.step = step};
    for (const auto& [state, mass] : masses) belief.chances.push_back({state, mass / total});
    const auto [action, inspection] = policy->Choose(belief);
    return CostOfChoice(model, masses, step, action, inspection, policy);
  }
  double least = std::numeric_limits<double>::infinity();
  for (int a = 0; a < model.actions.size(); ++a) {
    for (const int i : model.actions[a].inspections)
      least = std::min(least, CostOfChoice(model, masses, step, a, i, nullptr));
  }
  return least;
}

}  // namespace

ChanceRows ToRows(const Matrix& matrix) {
  ChanceRows rows;
  for (const std::vector<double>& row : matrix) {
    for (int column = 0; column < row.size(); ++column) {
      if (row[column] > 0) rows.Add(column, row[column]);
    }
    rows.EndRow();
  }
  return rows;
}

DiscreteModel Tiger(double discount) {
  const ChanceRows anew = ToRows({{0.5, 0.5}, {0.5, 0.5}});
  return {.states = 2,
          .discount = discount,
          .start = {{0, 0.5}, {1, 0.5}},
          .actions = {{"listen", ToRows({{1, 0}, {0, 1}}), {1, 1}, {0}},
                      {"left", anew, {100, -10}, {1}},
                      {"right", anew, {-10, 100}, {1}}},
          .inspections = {{.result_count = 2, .shows = ToRows({{0.85, 0.15}, {0.15, 0.85}})},
                          {.shows = ToRows({{1}, {1}})}}};
}

DiscreteModel RandomModel(Random random, int ages, double discount, std::optional<int> horizon) {
  const int states = kConditions * ages;
  DiscreteModel model = {.states = states,
                         .discount = discount,
                         .horizon = horizon,
                         .start = {{0, 0.4}, {1, 0.35}, {2, 0.25}}};
  const auto costs = [&](double size) {
    std::vector<double> values(states);
    for (double& value : values) value = size * (random.Normal() + 1);
    return values;
  };
  const bool restricted = random.Below(2) == 0;
  for (int a = 0; a < 3; ++a) {
    Matrix to(states, std::vector<double>(states));
    for (int state = 0; state < states; ++state) {
      if (restricted && a == 0 && state % kConditions == 2) continue;
      const int age = a == 1 ? 0 : std::min(state / kConditions + 1, ages - 1);
      std::ranges::copy(RandomChances(kConditions, random), &to[state][kConditions * age]);
    }
    model.actions.push_back({"", ToRows(to), costs(1), {0}});
    if (a != 1) model.actions.back().inspections.push_back(1);
  }
  for (const int results : {1, 2}) {
    Matrix shows(states);
    for (std::vector<double>& row : shows) row = RandomChances(results, random);
    model.inspections.push_back({"", results, {}, ToRows(shows), costs(0.02 * (results - 1))});
  }
  if (random.Below(2) == 0) {
    for (int state = 0; state < states; ++state) model.observed.push_back(state % kConditions / 2);
  }
  return model;
}

double BruteForce(const DiscreteModel& model, const DiscretePolicy* policy) {
  std::map<int, Masses> by_observed;
  for (const Chance& state : model.start)
    by_observed[model.ObservedIn(state.index)][state.index] = state.weight;
  double cost = 0;
  for (const auto& [observed, masses] : by_observed) cost += CostFrom(model, masses, 0, policy);
  return cost;
}

}  // namespace fettle
