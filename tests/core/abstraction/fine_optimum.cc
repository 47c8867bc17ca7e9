#include "tests/core/abstraction/fine_optimum.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace fettle {
namespace {

using Points = std::vector<std::vector<double>>;

// One control at one state.
struct Choice {
  double cost;
  Points chances = {{1}, {1}};  // By variable and cell.
};

Points Extend(const Points& points, const std::vector<double>& values) {
  Points longer;
  for (const std::vector<double>& point : points) {
    for (const double value : values) {
      longer.push_back(point);
      longer.back().push_back(value);
    }
  }
  return longer;
}

std::vector<double> Spread(Interval range, int count, double inset) {
  std::vector<double> values;
  for (int k = 0; k < count; ++k) {
    values.push_back(range.low + range.width() * (k + inset) / (count - 1 + 2 * inset));
  }
  return values;
}

Choice ChoiceAt(const SystemModel& model, const std::vector<double>& point, int cells) {
  Choice choice = {model.cost.expression.Evaluate(point.data())};
  for (int i = 0; i < model.size(); ++i) {
    const double mean = model.variables[i].mean.expression.Evaluate(point.data());
    const double sd = model.variables[i].sd.expression.Evaluate(point.data());
    std::vector<double>& chances = choice.chances[i] =
        Spread(model.variables[i].range, cells + 1, 0);
    for (double& edge : chances) edge = std::erfc((mean - edge) / (sd * std::sqrt(2))) / 2;
    std::adjacent_difference(chances.begin(), chances.end(), chances.begin());
    chances.erase(chances.begin());
  }
  return choice;
}

double Expect(const Choice& choice, const std::vector<double>& costs, double exit_cost) {
  double total = exit_cost;
  auto cost = costs.begin();
  for (const double first : choice.chances[0]) {
    for (const double second : choice.chances[1]) total += first * second * (*cost++ - exit_cost);
  }
  return total;
}

}  // namespace

FineOptimum::FineOptimum(const SystemModel& model, int cells_per_variable, int control_points) {
  Points points = {{}};
  for (const SystemModel::Variable& variable : model.variables) {
    points = Extend(points, Spread(variable.range, cells_per_variable, 0.5));
  }
  std::vector<double> costs;
  for (const std::vector<double>& point : points) {
    std::ranges::copy(point, centres_.emplace_back().begin());
    costs.push_back(model.FinalCost(model.PlaceOf(centres_.back())));
  }
  for (const SystemModel::Control& control : model.controls) {
    points = Extend(
        points, control.values.empty() ? Spread(control.range, control_points, 0) : control.values);
  }
  std::vector<Choice> choices;
  for (const auto& point : points) choices.push_back(ChoiceAt(model, point, cells_per_variable));

  const std::size_t per_cell = choices.size() / centres_.size();
  const int steps =
      model.horizon ? *model.horizon : static_cast<int>(-12 / std::log(model.discount));
  for (int step = 0; step < steps; ++step) {
    const std::vector<double> next = costs;
    for (int cell = 0; cell < cell_count(); ++cell) {
      if (model.PlaceOf(centres_[cell]) != Place::kOpen) continue;
      costs[cell] = std::numeric_limits<double>::infinity();
      for (const Choice& choice : std::span(choices).subspan(cell * per_cell, per_cell)) {
        const double ahead = Expect(choice, next, model.FinalCost(Place::kOutside));
        costs[cell] = std::min(costs[cell], choice.cost + model.discount * ahead);
      }
    }
    for (double& value : *values_.insert(values_.begin(), costs)) value = model.InOwnTerms(value);
  }
}

}  // namespace fettle
