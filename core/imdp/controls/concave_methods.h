// Three ways to settle a concave program. Each stops when it has, or when it can do no more; what
// it has found and proved stays with the program.

#pragma once

#include <span>

#include "core/base/budget.h"
#include "core/imdp/controls/concave_program.h"

namespace fettle::controls {

// Sequential quadratic programming, from a point and multipliers. It replaces the multipliers.
// Takes well under a microsecond from a good start, and fails on kinks.
void RunNewton(ConcaveProgram& program, Coordinates point, std::span<double> multipliers);

// The ellipsoid method. Takes hundreds of steps, but needs no smoothness and no good start.
void RunEllipsoid(ConcaveProgram& program);

// Ipopt's interior-point method, with exact derivatives. Takes milliseconds. Ipopt is not
// re-entrant, so calls take turns; `budget` is polled while waiting and at each iteration.
void RunIpopt(ConcaveProgram& program, Budget& budget);

// A point of the box near its middle, off the planes of symmetry on which kinks tend to lie.
inline Coordinates OffCentre(const Box& box) {
  Coordinates point{};
  for (int i = 0; i < box.size; ++i) {
    point[i] = box[i].middle() + box[i].width() * 0.0618034 / (i + 1.4142136);
  }
  return point;
}

}  // namespace fettle::controls
