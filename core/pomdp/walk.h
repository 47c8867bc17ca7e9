// Samples beliefs for the backups, by following the policy so far with some exploration.

#pragma once

#include <functional>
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

// A policy other than the alphas'. What it picks must be allowed.
using Guide = std::function<PointChoice(const Visit&)>;

struct Route {
  int length = 0;
  // At some point the walk keeps to one random choice for a while, which finds plans that no single
  // change would improve on.
  bool detour = false;
  const Guide* guide = nullptr;  // If set, it makes most of the choices.
};

// The visits from `start` on, in order.
std::vector<Visit> Walk(const PointModel& model, const Stages& stages, Visit start,
                        const Route& route, Random& random, Budget& budget);

}  // namespace fettle
