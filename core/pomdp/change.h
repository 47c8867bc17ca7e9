// What one step of an iteration did to a list of costs, which bounds what all later steps will do.

#pragma once

#include <algorithm>
#include <cmath>

#include "core/pomdp/point_model.h"

namespace fettle {

struct Change {
  void Add(double before, double after) {
    least = std::min(least, after - before);
    greatest = std::max(greatest, after - before);
    size = std::max({size, std::abs(before), std::abs(after)});
  }

  double least = kBarred;
  double greatest = -kBarred;
  double size = 0;  // Of the costs, to which the rounding of the changes is in proportion.
};

}  // namespace fettle
