// Solves a system as an interval MDP, which serves any sd, 0 included.
//
// Against nature, with a control for each cell, the MDP's value is what that controller guarantees.
// With nature's help, over pieces that cover all controls, it is what no controller can beat.

#pragma once

#include "core/abstraction/method.h"

namespace fettle::abstraction {

// It cuts the controls by the grid, and takes no notice of `Resolution::pieces`.
const Method& IntervalsMethod();

}  // namespace fettle::abstraction
