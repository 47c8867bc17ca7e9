// The loop that value iteration spends its time in, on the widest instructions the CPU has.

#pragma once

#include "core/imdp/rows.h"

namespace fettle {

// The expected difference from the pivot's worth, split by its sign.
struct PivotSums {
  double below;  // Successors worth less are at their upper bounds.
  double above;  // Those worth more are at their lower bounds.
};

// Moves `pivot` to the position at which the slack runs out, when the successors of least worth
// are served first, and gives the sums there. A row without slack keeps its pivot.
PivotSums SettlePivot(const IntervalRow& row, const double* worths, int& pivot);

}  // namespace fettle
