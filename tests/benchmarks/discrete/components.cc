#include "tests/benchmarks/discrete/components.h"

#include <array>
#include <cmath>
#include <functional>

#include "core/base/random.h"

namespace fettle {
namespace {

enum Work { kLeave, kReplace, kInspect };
using Row = std::array<double, 3>;

struct Component {
  explicit Component(Random& random) {
    const auto between = [&](double low, double high) {
      return low + (high - low) * random.Uniform();
    };
    const double wears = between(0.12, 0.3);
    const double breaks = between(0, 0.04);
    const double fails = between(0.1, 0.25);
    const double right = between(0.8, 0.92);
    moves = {{{1 - wears - breaks, wears, breaks}, {0, 1 - fails, fails}, {0, 0, 1}}};
    shows = {{{right, 1 - right, 0}, {(1 - right) / 2, right, (1 - right) / 2}, {0, 0.1, 0.9}}};
    costs = {0, between(25, 90), between(1.5, 5)};
  }

  std::array<Row, 3> moves{};
  std::array<Row, 3> shows{};
  Row costs{};
};

// States, actions and results all have one digit in base 3 for each component.
int Digit(int number, int component) {
  return number / static_cast<int>(std::pow(3, component)) % 3;
}

void AddProduct(int components, const std::function<Row(int)>& row_of, ChanceRows& rows) {
  for (int column = 0; column < std::pow(3, components); ++column) {
    double chance = 1;
    for (int c = 0; c < components; ++c) chance *= row_of(c)[Digit(column, c)];
    if (chance > 0) rows.Add(column, chance);
  }
  rows.EndRow();
}

}  // namespace

DiscreteModel RandomComponents(int components, int needed, std::uint64_t seed) {
  Random random(seed);
  std::vector<Component> parts;
  double penalty = 0;
  for (int c = 0; c < components; ++c) penalty += 3 * parts.emplace_back(random).costs[kReplace];
  const int count = static_cast<int>(std::pow(3, components));
  DiscreteModel model = {.states = count, .in_rewards = true, .discount = 0.8};
  ChanceRows start;
  AddProduct(components, [](int /*component*/) { return Row{0.6, 0.4, 0}; }, start);
  model.start.assign(start[0].begin(), start[0].end());
  for (int a = 0; a < count; ++a) {
    DiscreteAction& action = model.actions.emplace_back(DiscreteAction{.inspections = {a}});
    DiscreteInspection& seen =
        model.inspections.emplace_back(DiscreteInspection{.result_count = count});
    for (int s = 0; s < count; ++s) {
      AddProduct(
          components,
          [&](int c) { return parts[c].moves[Digit(a, c) == kReplace ? 0 : Digit(s, c)]; },
          action.to);
      AddProduct(
          components,
          [&](int c) {
            return Digit(a, c) == kInspect ? parts[c].shows[Digit(s, c)] : Row{1, 0, 0};
          },
          seen.shows);
      double cost = 0;
      int working = 0;
      for (int c = 0; c < components; ++c) {
        cost += parts[c].costs[Digit(a, c)];
        working += Digit(s, c) == 2 ? 0 : 1;
      }
      action.costs.push_back(cost + (working < needed ? penalty : 0));
    }
  }
  return model;
}

}  // namespace fettle
