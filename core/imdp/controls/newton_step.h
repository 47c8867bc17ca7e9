// One step of Newton's method on a concave program: the maximum of the quadratic model, within the
// box and the linearised constraints.
//
// The dual active-set method of Goldfarb and Idnani (1983). It starts from the limits that bind at
// the current point, so near the optimum it solves one small linear system.

#pragma once

#include <span>

#include "core/imdp/controls/concave_program.h"

namespace fettle::controls {

enum class StepOutcome {
  kFound,
  kInfeasible,  // The multipliers now give a mix of the constraints that cannot be met.
  kFailed,
};

// From the program's last point and these multipliers, which it replaces, finds the next point.
StepOutcome FindNewtonStep(const ConcaveProgram& program, std::span<double> multipliers,
                           Coordinates& next);

}  // namespace fettle::controls
