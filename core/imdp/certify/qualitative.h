// What the graph of a game decides, whatever its chances: the states whose value is exactly 0, 1 or
// infinite. Iteration would only ever come near those.
//
// A row with controls is judged by bounds that hold at every control, so a state is decided only if
// the controls cannot change the outcome.

#pragma once

#include <vector>

#include "core/imdp/certify/attractor.h"
#include "core/imdp/certify/game.h"

namespace fettle {

struct Verdict {
  std::vector<StateIndex> open;  // Undecided; their values are finite.
  std::vector<double> values;    // Of the others, where `kHuge` is infinity.
  std::vector<RowIndex> rows;    // The planner's choices there, which achieve them.
  std::vector<int> natures_tie_breaks;
};

// Where no state is decided but those at which the run ends.
Verdict NoVerdict(const Game& game);

// Each of these decides more of the open states. If the budget runs out, the result means nothing.

// The goal is certain, or cannot be reached.
void DecideChances(const Game& game, Attractor& attractor, Verdict& verdict);

// The stayer has a chance of keeping the run from the decided states for ever.
void DecideEndlessRuns(const Game& game, Attractor& attractor, Verdict& verdict);

// For a total to which no step adds in the stayer's favour: the leaver can gain nothing, or has a
// chance of gaining without end.
void DecideGains(const Game& game, Attractor& attractor, Verdict& verdict);

// No step that can follow costs anything.
void DecideIdleStates(const Game& game, Attractor& attractor, Verdict& verdict);

}  // namespace fettle
