// Spreads probes apart. A fit is free to dip wherever it has no probe, and a backup finds any dip,
// so the rare beliefs need probes as much as the usual ones do.

#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/continuous/mixture/sampling.h"

namespace fettle::mixture {

class Spacer {
 public:
  // Each variable's mean, and the logarithm of its sd.
  using Place = std::array<float, 2 * kMaxVariables>;

  // Distances are in units of the visits' own spread.
  Spacer(const Range& domain, std::span<const Visit> visits);

  // Thread-safe.
  Place PlaceOf(const Belief& belief) const;

  void Occupy(const Place& place) { occupied_.push_back(place); }

  // Occupies the candidate that is furthest from all occupied places, and returns its position.
  int OccupyLoneliest(std::span<const Place> candidates);

 private:
  int size_;
  Vector units_{};
  Vector centre_{};
  std::vector<Place> occupied_;
};

}  // namespace fettle::mixture
