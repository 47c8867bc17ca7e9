// The beliefs that a continuous POMDP's policy meets in service, and beliefs like them.

#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/continuous/policy.h"
#include "server/report/axis.h"
#include "server/report/condition.h"

namespace fettle::report {

// One simulated step.
struct Visit {
  Gaussian belief;  // Its mean and covariance.
  Standing standing;
  Vector truth;
  Choice choice;
  bool inspected = false;  // In the step before.
};

// Episode after episode, each from step 0. The same policy always gives the same.
std::vector<Visit> SimulateService(const ContinuousPolicy& policy, Budget& budget);

// A number that a belief has: the mean or the standard deviation of `direction . s`.
struct Coordinate {
  double Of(const Gaussian& belief) const;
  double Shown(double value) const { return scale ? scale->Reading(value) : value; }
  // Changes the belief as little as gives it this value.
  void Set(double value, Gaussian& belief) const;

  Vector direction{};
  bool is_spread = false;
  std::optional<GaugeScale> scale;  // If given, a mean is told as its reading.
};

// Fills in what two coordinates leave open of a belief, with the average over the visits nearby.
class TypicalBeliefs {
 public:
  TypicalBeliefs(std::span<const Visit> visits, std::array<Coordinate, 2> coordinates,
                 std::array<Extent, 2> ranges);

  // At shares of the two ranges. Nothing, if no visit came near. The caller sets the step.
  std::optional<Belief> At(std::array<double, 2> shares) const;

 private:
  struct Bin {
    double count = 0;  // The rest are sums.
    std::array<double, 2> shares{};
    Gaussian belief;
    double since_inspection = 0;
  };

  std::array<Coordinate, 2> coordinates_;
  std::array<Extent, 2> ranges_;
  std::vector<Bin> bins_;
};

}  // namespace fettle::report
