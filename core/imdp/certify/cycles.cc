#include "core/imdp/certify/cycles.h"

#include <algorithm>

#include "core/imdp/certify/support.h"

namespace fettle {
namespace {

// Relative value iteration, damped so that it settles on periodic cycles. The least mean cost lies
// between the least and the greatest change of a sweep. `values` are the worst for the leaver
// outside `states`, on entry and on return.
bool CostsOnAverage(const Game& game, std::span<const StateIndex> states,
                    std::vector<double>& values, Budget& budget) {
  const double negligible = 1e-9 * game.objective.scale;
  const double sign = game.sign();
  for (const StateIndex state : states) values[state] = 0;
  std::vector<double> changes(states.size());
  bool costs = false;
  for (bool gains = false; !costs && !gains && !budget.Spent();) {
    for (std::size_t i = 0; i < states.size(); ++i) {
      double least = kHuge;
      for (const RowIndex row : game.rows().RowsOf(states[i])) {
        Stakes stakes = StakesOf(game.model, game.objective, row, values.data());
        stakes.minimise = game.planner_leaves;
        int pivot = kNoPivot;
        const double rest = FindReply(game.rows().Row(row), stakes, pivot).value;
        least = std::min(least, sign * (game.row_costs[row] + rest));
      }
      changes[i] = least - sign * values[states[i]];
    }
    for (std::size_t i = 0; i < states.size(); ++i) values[states[i]] += sign * changes[i] / 2;
    costs = std::ranges::min(changes) > negligible / 2;
    gains = std::ranges::max(changes) < negligible;
  }
  for (const StateIndex state : states) values[state] = sign * kHuge;
  return costs;
}

}  // namespace

std::optional<StateIndex> FindGainfulCycle(const Game& game, std::span<const StateIndex> states,
                                           FreeCycles free_cycles, ComponentFinder& finder,
                                           Budget& budget) {
  // Calls `visit(row, position)` for each step that keeps to the state's set.
  const auto for_each_stay = [&](StateIndex state, const auto& visit) {
    for (const RowIndex index : game.rows().RowsOf(state)) {
      const IntervalRow row = game.rows().Row(index);
      const auto together = [&](int i) { return finder.Together(state, row.successors[i]); };
      if (!CanStay(row, together)) continue;
      for (int i = 0; i < row.size; ++i) {
        if (together(i) && row.upper[i] > 0) visit(index, i);
      }
    }
  };
  const Components ends = finder.Ends(states, [&](StateIndex state, std::vector<StateIndex>& to) {
    for_each_stay(state,
                  [&](RowIndex row, int i) { to.push_back(game.rows().Row(row).successors[i]); });
  });

  std::vector<double> values(game.rows().state_count(), game.sign() * kHuge);
  for (int index = 0; index < ends.count(); ++index) {
    bool suspect = free_cycles == FreeCycles::kRefused;
    for (const StateIndex state : ends[index]) {
      for_each_stay(
          state, [&](RowIndex row, int i) { suspect |= game.sign() * game.StepCost(row, i) < 0; });
    }
    if (suspect && !CostsOnAverage(game, ends[index], values, budget)) return ends[index].front();
  }
  return std::nullopt;
}

}  // namespace fettle
