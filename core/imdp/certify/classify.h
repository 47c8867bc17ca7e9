// Works out which side of an objective's game is the leaver, and what the graph alone decides.

#pragma once

#include "absl/status/statusor.h"
#include "core/imdp/certify/components.h"
#include "core/imdp/certify/game.h"
#include "core/imdp/certify/qualitative.h"

namespace fettle {

// Sets `game.planner_leaves`. Refuses a total that is not defined. If the budget runs out, the
// result means nothing.
absl::StatusOr<Verdict> Classify(Game& game, Attractor& attractor, ComponentFinder& finder);

}  // namespace fettle
