// Value iteration to a horizon, or for ever under a discount.
//
// If one sweep changes every value by between `low` and `high`, the next changes it by between
// `discount * low` and `discount * high`, and so on (MacQueen, 1966). So each sweep bounds the
// optimum, whatever values it started from, and its decisions achieve the upper bound.

#pragma once

#include <cstddef>

#include "core/base/budget.h"
#include "core/imdp/iteration/backup.h"
#include "core/imdp/iteration/task.h"

namespace fettle {

struct IterationOptions {
  double gap;
  std::size_t held_bytes;  // The job's footprint so far.
  OnBounds on_bounds;
};

// The task needs a horizon or a discount below 1. If the budget runs out, the bounds still hold.
IntervalPlan IterateValues(const Task& task, Backup& backup, const IterationOptions& options,
                           Budget& budget);

// What is known without any work: the range, which any decisions achieve.
IntervalPlan UnsolvedPlan(const Task& task, const Decisions& decisions);

}  // namespace fettle
