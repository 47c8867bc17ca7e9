// An episode of the model as written that uses the policy's own guesses to shed most of its noise,
// and to seek out rare failures. Its mean is what the policy achieves, however poor the guesses
// are: docs/method.md derives it.

#pragma once

#include <cstdint>
#include <optional>

#include "core/base/budget.h"
#include "core/continuous/policy.h"

namespace fettle {

// The sums are discounted.
struct EpisodeTotals {
  double cost = 0;
  double gross_cost = 0;  // Of each step's size, gains and losses alike.
  double steps = 0;
  double steps_out_of_range = 0;
  Range visited;  // The smallest box around the true states, but for the very rare.
};

// Whether one step can cost so many times the policy's whole value that the policy must be meeting
// it rarely, and plain episodes would say little of how rarely.
bool RisksRuin(const ContinuousModel& model, double value);

// Episodes of one seed are independent but for their lengths, which are spread evenly. Gives
// nothing if the budget is spent.
std::optional<EpisodeTotals> RunGuidedEpisode(const ContinuousModel& model, Pilot& pilot,
                                              std::uint64_t seed, std::int64_t number,
                                              Budget& budget);

// Makes `box` hold `point` too.
void Include(const Vector& point, Range& box);

}  // namespace fettle
