#include "core/abstraction/model.h"

#include <algorithm>
#include <cmath>

namespace fettle {
namespace {

double WeightOf(double discount, std::optional<int> steps) {
  if (discount == 1) return *steps;
  return (steps ? -std::expm1(*steps * std::log(discount)) : 1) / (1 - discount);
}

}  // namespace

AffineForm SystemModel::Function::Enclose(std::span<const Interval> box) const {
  AffineForm form = EncloseAffine(expression, box);
  form.Restrict(values);
  return form;
}

std::array<Interval, 2> SystemModel::Control::Halve(Interval part) const {
  if (values.empty()) return {{{part.low, part.middle()}, {part.middle(), part.high}}};
  const auto first = std::ranges::lower_bound(values, part.low);
  const auto split = first + (std::ranges::upper_bound(values, part.high) - first) / 2;
  return {{{part.low, split[-1]}, {split[0], part.high}}};
}

double SystemModel::Control::Nearest(double wanted) const {
  wanted = std::clamp(wanted, range.low, range.high);
  if (values.size() < 2) return wanted;
  const auto above = std::lower_bound(values.begin() + 1, values.end(), wanted);
  return wanted - above[-1] < above[0] - wanted ? above[-1] : above[0];
}

Interval SystemModel::InOwnTerms(Interval as_cost) const {
  return negated() ? Interval{0 - as_cost.high, 0 - as_cost.low} : as_cost;
}

std::vector<Interval> SystemModel::WholeBox() const {
  std::vector<Interval> box;
  for (const Variable& variable : variables) box.push_back(variable.range);
  for (const Control& control : controls) box.push_back(control.range);
  return box;
}

Place SystemModel::PlaceOf(const SystemState& state) const {
  for (int i = 0; i < size(); ++i) {
    if (!variables[i].range.Contains(state[i])) return Place::kOutside;
  }
  const auto holds_state = [&](const StateBox& box) {
    return std::equal(box.begin(), box.begin() + size(), state.begin(),
                      [](Interval side, double x) { return side.Contains(x); });
  };
  if (std::ranges::any_of(avoid, holds_state)) return Place::kAvoid;
  return std::ranges::any_of(reach, holds_state) ? Place::kReach : Place::kOpen;
}

double SystemModel::FinalCost(Place place) const {
  if (goal == Goal::kCost) return place == Place::kOpen ? 0 : exit_cost;
  return place == (goal == Goal::kReach ? Place::kReach : Place::kOpen) ? -1 : 0;
}

Interval SystemModel::CostRange(std::optional<int> steps_left) const {
  if (steps_left == 0) return {FinalCost(Place::kOpen), FinalCost(Place::kOpen)};
  if (goal != Goal::kCost) return {-1, 0};
  // A run's total is monotone in the step at which it leaves: the first, the last, or none.
  const Interval staying = WeightOf(discount, steps_left) * cost.values;
  const double last_exit = steps_left ? std::pow(discount, *steps_left) * exit_cost : 0;
  const double first_exit = discount * exit_cost;
  const Interval range = Hull(staying + Hull({}, {last_exit, last_exit}),
                              cost.values + Interval{first_exit, first_exit});
  const auto rounding = [&](double part, double exit_part) {
    return 1e-14 * (std::abs(part) + std::max(exit_part, 0.0));
  };
  return {range.low - rounding(staying.low, -first_exit) - rounding(range.low, 0),
          range.high + rounding(staying.high, first_exit) + rounding(range.high, 0)};
}

double SystemModel::TotalWeight() const { return WeightOf(discount, horizon); }

}  // namespace fettle
