#include "core/imdp/certify/qualitative.h"

#include <algorithm>
#include <limits>

#include "core/imdp/certify/support.h"

namespace fettle {
namespace {

// Whom a claim favours. Controls are taken to work against it.
enum class Claim { kForLeaver, kForStayer };

// The leaver wins by entering `won`, or by keeping to `safe` while it enters `reached` or gains.
// Each set holds the one before it.
struct Aim {
  StateSet won;  // Empty: no state.
  StateSet reached;
  StateSet safe;  // Empty: every state.
  bool gains_count = false;
};

class Analysis {
 public:
  Analysis(const Game& game, Claim claim, Attractor& attractor, Verdict& verdict)
      : game_(game), claim_(claim), attractor_(attractor), verdict_(verdict) {}

  // Adds to `aim.reached` the candidates from which the leaver has a chance of its aim, leaving the
  // others. Returns those added, nearest to the aim first.
  std::vector<StateIndex> Possibly(Aim& aim, std::vector<StateIndex>& candidates) {
    std::vector<StateIndex> joined;
    attractor_.Grow(candidates, [&](StateIndex state) {
      if (!LeaverAdvances(state, aim, aim.reached)) return false;
      aim.reached[state] = true;
      joined.push_back(state);
      return true;
    });
    return joined;
  }

  // Returns the candidates from which the leaver is sure of its aim, nearest to it first, and
  // leaves `aim.safe` as those and `aim.reached`.
  std::vector<StateIndex> Surely(Aim& aim, std::vector<StateIndex> candidates) {
    aim.safe = aim.reached;
    for (const StateIndex state : candidates) aim.safe[state] = true;
    while (!attractor_.budget().Spent()) {
      attractor_.Grow(candidates, [&](StateIndex state) {
        aim.safe[state] = LeaverAdvances(state, aim, aim.safe);
        return !aim.safe[state];
      });
      std::vector<StateIndex> joined = Possibly(aim, candidates);
      for (const StateIndex state : joined) aim.reached[state] = false;
      if (candidates.empty()) return joined;
      for (const StateIndex state : candidates) aim.safe[state] = false;
      candidates = std::move(joined);
    }
    return {};
  }

 private:
  // Records the row by which the planner gets its way, if it does.
  bool LeaverAdvances(StateIndex state, const Aim& aim, const StateSet& reached) {
    for (const RowIndex row : game_.rows().RowsOf(state)) {
      if (RowAdvances(state, row, aim, reached) != game_.planner_leaves) continue;
      verdict_.rows[state] = row;
      return game_.planner_leaves;
    }
    return !game_.planner_leaves;
  }

  bool RowAdvances(StateIndex state, RowIndex index, const Aim& aim,
                   const StateSet& reached) const {
    const IntervalRow row = game_.rows().Row(index);
    const auto won = [&](int i) { return aim.won[row.successors[i]]; };
    const auto safe = [&](int i) { return aim.safe.empty() || aim.safe[row.successors[i]]; };
    const auto advances = [&](int i) {
      return (reached[row.successors[i]] && row.successors[i] != state) ||
             (aim.gains_count && safe(i) && game_.StepCost(index, i) != 0);
    };
    const bool controlled = game_.model.ControlsOf(index) != nullptr;
    const bool helped = controlled ? claim_ == Claim::kForStayer : game_.nature_leaves();
    if (!aim.won.empty() && (helped ? CanHit(row, won) : MustHit(row, won))) return true;
    return helped ? CanHit(row, advances) && (aim.safe.empty() || CanStay(row, safe))
                  : MustHit(row, advances) && (aim.safe.empty() || MustStay(row, safe));
  }

  const Game& game_;
  const Claim claim_;
  Attractor& attractor_;
  Verdict& verdict_;
};

StateSet Everywhere(const Game& game, bool member) {
  return StateSet(game.rows().state_count(), member);
}

// Decides the open states that are, or are not, in a set.
void Decide(const StateSet& set, bool member, double value, Verdict& verdict) {
  std::erase_if(verdict.open, [&](StateIndex state) {
    if (static_cast<bool>(set[state]) != member) return false;
    verdict.values[state] = value;
    return true;
  });
}

}  // namespace

Verdict NoVerdict(const Game& game) {
  const std::vector<RowIndex>& first_rows = game.rows().first_row;
  return {game.objective.OpenStates(),
          game.objective.final_costs,
          {first_rows.begin(), first_rows.end() - 1}};
}

void DecideChances(const Game& game, Attractor& attractor, Verdict& verdict) {
  const Objective& objective = game.objective;
  StateSet goal = objective.ends;
  for (std::size_t state = 0; state < goal.size(); ++state) {
    goal[state] = goal[state] && objective.final_costs[state] == objective.goal_cost;
  }
  Aim possible = {.reached = goal};
  std::vector<StateIndex> candidates = verdict.open;
  Analysis(game, Claim::kForStayer, attractor, verdict).Possibly(possible, candidates);
  Decide(possible.reached, false, objective.miss_cost, verdict);

  Aim sure = {.reached = goal};
  const std::vector<StateIndex> nearest_first =
      Analysis(game, Claim::kForLeaver, attractor, verdict).Surely(sure, verdict.open);
  Decide(sure.safe, true, objective.goal_cost, verdict);

  // Among successors of equal value, a leaver must get on, and a stayer must keep clear.
  std::vector<int>& ties = verdict.natures_tie_breaks;
  ties.assign(possible.reached.begin(), possible.reached.end());
  if (!game.nature_leaves()) return;
  for (std::size_t state = 0; state < goal.size(); ++state) {
    ties[state] = goal[state] ? -1 : std::numeric_limits<int>::max();
  }
  for (int rank = 0; rank < nearest_first.size(); ++rank) ties[nearest_first[rank]] = rank;
}

void DecideEndlessRuns(const Game& game, Attractor& attractor, Verdict& verdict) {
  Aim aim = {.reached = Everywhere(game, true)};
  for (const StateIndex state : verdict.open) aim.reached[state] = false;
  Analysis(game, Claim::kForStayer, attractor, verdict).Surely(aim, verdict.open);
  Decide(aim.safe, false, game.sign() * kHuge, verdict);
}

void DecideGains(const Game& game, Attractor& attractor, Verdict& verdict) {
  Aim once = {.reached = Everywhere(game, false), .gains_count = true};
  std::vector<StateIndex> candidates = verdict.open;
  Analysis(game, Claim::kForStayer, attractor, verdict).Possibly(once, candidates);
  Decide(once.reached, false, 0, verdict);

  // Any chance of a state from which the gains are endless makes the expected total infinite.
  Aim again = {
      .won = Everywhere(game, false), .reached = Everywhere(game, false), .gains_count = true};
  Analysis analysis(game, Claim::kForLeaver, attractor, verdict);
  while (!analysis.Surely(again, verdict.open).empty()) {
    again.won = again.reached = again.safe;
    Decide(again.won, true, -game.sign() * kHuge, verdict);
  }
}

void DecideIdleStates(const Game& game, Attractor& attractor, Verdict& verdict) {
  StateSet busy = Everywhere(game, false);
  std::vector<StateIndex> candidates = verdict.open;
  attractor.Grow(candidates, [&](StateIndex state) {
    busy[state] = std::ranges::any_of(game.rows().RowsOf(state), [&](RowIndex index) {
      const IntervalRow row = game.rows().Row(index);
      return CanHit(row,
                    [&](int i) { return busy[row.successors[i]] || game.StepCost(index, i) != 0; });
    });
    return busy[state];
  });
  Decide(busy, false, 0, verdict);
}

}  // namespace fettle
