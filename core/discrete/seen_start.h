// For formats whose first belief is one belief, although the model shows something at the start.

#pragma once

#include "core/discrete/model.h"

namespace fettle {

// The model with one more state to start in, and one more action that leaves it for the old start
// and sees only what is observed. It has the same optimum: its horizon is a step longer, and its
// costs are divided by the discount.
DiscreteModel WithOneStart(DiscreteModel model);

}  // namespace fettle
