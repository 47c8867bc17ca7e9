#include "core/imdp/certify/classify.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/imdp/certify/cycles.h"

namespace fettle {
namespace {

struct Signs {
  bool negative = false;
  bool positive = false;
};

Signs SignsOfCosts(const Game& game) {
  Signs signs = {.positive = game.objective.pays_control_cost};
  for (RowIndex row = 0; row < game.rows().row_count(); ++row) {
    const int count = game.objective.entry_costs.empty() ? 1 : game.rows().Row(row).size;
    for (int i = 0; i < count; ++i) {
      signs.negative |= game.StepCost(row, i) < 0;
      signs.positive |= game.StepCost(row, i) > 0;
    }
  }
  return signs;
}

absl::Status ClassifyToGoal(Game& game, Attractor& attractor, ComponentFinder& finder,
                            Verdict& verdict) {
  game.planner_leaves = !game.objective.maximise;
  DecideEndlessRuns(game, attractor, verdict);
  const Signs signs = SignsOfCosts(game);
  if (!(game.planner_leaves ? signs.negative : signs.positive)) return absl::OkStatus();
  const std::optional<StateIndex> state =
      FindGainfulCycle(game, verdict.open, FreeCycles::kAllowed, finder, attractor.budget());
  if (!state) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "the total to the goal has no least value that can be proved: at state '{}' the run can "
      "repeat, as often as it likes, a cycle with negative amounts that adds up to 0 or less; give "
      "a discount or a horizon",
      game.model.StateName(*state)));
}

// With costs of both signs, the states at which they have ceased are the goal, provided that a run
// which never gets there has an infinite total, always of the same sign.
absl::Status ClassifyTotal(Game& game, Attractor& attractor, ComponentFinder& finder,
                           Verdict& verdict) {
  const Signs signs = SignsOfCosts(game);
  if (!signs.negative || !signs.positive) {
    game.planner_leaves = signs.negative;
    DecideGains(game, attractor, verdict);
    return absl::OkStatus();
  }
  DecideIdleStates(game, attractor, verdict);
  std::optional<StateIndex> state;
  for (const bool planner_leaves : {true, false}) {
    game.planner_leaves = planner_leaves;
    state = FindGainfulCycle(game, verdict.open, FreeCycles::kRefused, finder, attractor.budget());
    if (state) continue;
    DecideEndlessRuns(game, attractor, verdict);
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(fmt::format(
      "the total is not defined: the amounts have both signs, and a run can go on for ever, as at "
      "state '{}', on cycles that neither all gain nor all lose; give a discount or a horizon",
      game.model.StateName(*state)));
}

}  // namespace

absl::StatusOr<Verdict> Classify(Game& game, Attractor& attractor, ComponentFinder& finder) {
  Verdict verdict = NoVerdict(game);
  if (game.objective.discount < 1) {
    DecideIdleStates(game, attractor, verdict);
    return verdict;
  }
  switch (game.objective.kind) {
    case Objective::Kind::kChance:
      game.planner_leaves = game.objective.goal_cost < game.objective.miss_cost;
      DecideChances(game, attractor, verdict);
      break;
    case Objective::Kind::kToGoal:
      FETTLE_RETURN_IF_ERROR(ClassifyToGoal(game, attractor, finder, verdict));
      break;
    case Objective::Kind::kTotal:
      FETTLE_RETURN_IF_ERROR(ClassifyTotal(game, attractor, finder, verdict));
      break;
  }
  return verdict;
}

}  // namespace fettle
