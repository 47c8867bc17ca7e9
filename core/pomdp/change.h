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

  // If one step changes every cost by at least d, all later steps together add at least
  // d * discount / (1 - discount); and likewise at most. Both allow for rounding.
  double LeastAhead(const PointModel& model) const { return Ahead(model, least - Rounding(model)); }
  double MostAhead(const PointModel& model) const {
    return Ahead(model, greatest + Rounding(model));
  }

  double Rounding(const PointModel& model) const { return model.step_rounding() * size; }
  static double Ahead(const PointModel& model, double change) {
    return model.discount / (1 - model.discount) * change;
  }

  double least = kBarred;
  double greatest = -kBarred;
  double size = 0;  // Of the costs, to which the rounding of the changes is in proportion.
};

}  // namespace fettle
