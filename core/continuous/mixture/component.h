// A free Gaussian component of an alpha-function: exp(-|L s - m|^2 / 2).
//
// This is the information form, with precision L'L. With fewer rows than variables it is a ridge,
// flat along the other directions, and with none it is the constant 1. Its height is left to the
// weight that an alpha-function gives it.

#pragma once

#include <array>

#include "core/continuous/mixture/kernels.h"
#include "core/continuous/model.h"

namespace fettle::mixture {

struct Component {
  int rank = 0;
  std::array<Vector, kMaxRank> rows{};
  std::array<double, kMaxRank> centres{};

  double operator()(const Vector& state) const;
};

// A bump of this sd in `direction` . s.
Component Ridge(const Vector& direction, double centre, double sd);

// The product, up to a factor. It keeps the `kMaxRank` directions along which it varies most over
// the range, and drops any along which it is all but flat.
Component Multiply(const Component& a, const Component& b, const Range& range);

// The component's expectation after the action's move, as a function of the state before it, up to
// a factor. Exact for a linear move with constant noise. Any other is linearised by sigma points,
// under the part of `window` that the move takes into the component.
Component PullBack(const Component& component, const Action& action, const Gaussian& window,
                   const Range& range);

}  // namespace fettle::mixture
