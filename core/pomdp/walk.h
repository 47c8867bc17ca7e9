// Samples beliefs for the backups, by following the policy so far with some exploration.

#pragma once

#include <vector>

#include "core/base/budget.h"
#include "core/base/random.h"
#include "core/pomdp/lookahead.h"

namespace fettle {

struct Visit {
  SparseBelief belief;
  int step = 0;
  bool alarmed = false;
  bool leads_to_fresh_start = false;
  // How many times the usual error is acceptable here. It is more where the policy seldom goes.
  float leeway = 1;
};

// The visits of up to `length` steps from `start`, in order. With `detour`, the walk at some point
// keeps to one random choice for a while, which finds plans that no single change would improve on.
std::vector<Visit> Walk(const PointModel& model, const Stages& stages, Visit start, int length,
                        bool detour, Random& random, Budget& budget);

}  // namespace fettle
