// The fast informed bound: the cost if each state were revealed one step late.
// A choice must then be made on the last step's observation, which is far tighter than seeing the
// state at once wherever a single step can hide a failure.

#pragma once

#include "core/base/budget.h"
#include "core/discrete/solver/first_bounds.h"

namespace fettle {

// Raises the costs towards that bound, for as long as this is cheap and pays.
void InformCosts(const PartedModel& model, CertainCosts& costs, Budget& budget);

}  // namespace fettle
