// Solves one state that leads back to itself and is otherwise on no cycle.
//
// It works with differences from the state's own value, so that its precision does not depend on
// how slowly the state is left.

#pragma once

#include <optional>

#include "core/imdp/certify/game.h"

namespace fettle {

struct SelfLoopValue {
  Enclosure bounds;
  RowIndex row;  // Achieves the upper one.
};

// Given the `values` of the other states. Nothing, if the state has controls, need never be left,
// or cannot be bounded within `tolerance` in this way.
std::optional<SelfLoopValue> SolveSelfLoop(const Game& game, StateIndex state, const double* values,
                                           const Tolerance& tolerance);

}  // namespace fettle
