// Plans that need no search, from which the engine starts.

#pragma once

#include "core/pomdp/stages.h"

namespace fettle {

// For a model of one part whose actions are allowed everywhere: one step of the safest action, and
// of the forced one, and then the forced action's worst step for ever. Under rules that keep time,
// the worst step of any choice.
Stages RepeatSafest(const PointModel& model);

}  // namespace fettle
