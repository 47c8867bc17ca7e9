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

// What would be best if much more of the state were seen, by stage and state.
struct Guide {
  std::vector<std::vector<PointChoice>> choices;
  std::vector<std::vector<double>> costs;  // No plan costs less.
};

struct Route {
  int length = 0;
  // At some point the walk keeps to one random choice for a while, which finds plans that no single
  // change would improve on.
  bool detour = false;
  // If set, the walk ends where the plans are within `tolerance` of its costs.
  const Guide* guide = nullptr;
  double tolerance = 0;
  // The guide makes most choices, for a hidden state that the walk keeps track of. That leads to
  // gains that lie too far off for the policy to come upon.
  bool guided = false;
};

// The visits from `start` on, in order.
std::vector<Visit> Walk(const PointModel& model, const Stages& stages, Visit start,
                        const Route& route, Random& random, Budget& budget);

}  // namespace fettle
