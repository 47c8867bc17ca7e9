// Measures what a policy achieves on the model as written, by as many guided episodes as it takes.
//
// The estimate is unbiased whatever the policy believes of itself: docs/method.md derives it.

#pragma once

#include <cstdint>
#include <functional>

#include "core/base/budget.h"
#include "core/continuous/policy.h"

namespace fettle {

// Where gains and losses cancel, no simulation could pin the value to a share of itself. The share
// is then taken of this much of their gross sum.
inline constexpr double kGrossShare = 0.05;

struct Measurement {
  double cost = 0;
  double standard_error = 0;
  std::int64_t episodes = 0;
  double gross_cost = 0;    // The discounted sum of each step's size, gains and losses alike.
  double out_of_range = 0;  // The discounted share of steps spent outside the range.
  Range visited;            // The smallest box around the true states.
};

// Runs episodes in growing batches until `enough` is content with the result so far, or the budget
// is spent; then there may be no episode at all. Policies measured with one seed meet the same
// random numbers. Unless the budget ends it, the result does not depend on the number of threads.
Measurement Measure(const ContinuousPolicy& policy, std::uint64_t seed, Budget& budget,
                    const std::function<bool(const Measurement&)>& enough);

}  // namespace fettle
