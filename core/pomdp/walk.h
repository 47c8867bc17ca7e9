// Samples beliefs for the backups, by following the policy so far with some exploration.

#pragma once

#include <vector>

#include "core/base/budget.h"
#include "core/base/random.h"
#include "core/pomdp/stages.h"

namespace fettle {

struct Visit : Situation {
  SparseBelief belief;
  int action = -1;  // One that is worth rating here, if any is known.
  // How many times the usual error is acceptable here. It is more where the policy seldom goes.
  float leeway = 1;
};

Visit StartVisit(const PointStart& start);

// The visits of up to `length` steps from `start`, in order. With `detour`, the walk at some point
// keeps to one random choice for a while, which finds plans that no single change would improve on.
std::vector<Visit> Walk(const PointModel& model, const Stages& stages, Visit start, int length,
                        bool detour, Random& random, Budget& budget);

}  // namespace fettle
