// An action's move from node to node.

#pragma once

#include <memory>
#include <vector>

#include "core/base/budget.h"
#include "core/continuous/lattice/grid.h"
#include "core/continuous/lattice/reduction.h"
#include "core/pomdp/point_model.h"

namespace fettle {

// `landings` says where the action takes each node. The noise is independent from axis to axis, so
// the move is made one axis at a time, in an order that reads each old coordinate before it is
// replaced; only axes that depend on each other move together. Null if the budget, which may be
// absent, runs out; it already holds `held_bytes`.
std::unique_ptr<const Transition> BuildTransition(const Reduction& reduction, const Grid& grid,
                                                  int action, const std::vector<Landing>& landings,
                                                  double reach, Budget* budget,
                                                  std::size_t held_bytes);

}  // namespace fettle
