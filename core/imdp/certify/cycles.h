// Costs of both signs have a total only if going round and round always loses for the same side.

#pragma once

#include <optional>
#include <span>

#include "core/imdp/certify/components.h"
#include "core/imdp/certify/game.h"

namespace fettle {

enum class FreeCycles { kAllowed, kRefused };

// A state on a cycle within `states` that does not cost the leaver something on average, if planner
// and nature together can keep the run on one. Where `free_cycles` allows it, a cycle on which no
// step gains does not count. If the budget runs out, the result means nothing.
std::optional<StateIndex> FindGainfulCycle(const Game& game, std::span<const StateIndex> states,
                                           FreeCycles free_cycles, ComponentFinder& finder,
                                           Budget& budget);

}  // namespace fettle
