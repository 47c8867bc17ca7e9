// Fits a hidden Markov chain to condition ratings. Wear goes one way, so a rating that improves
// without a renewal is put down to an inspector's error.

#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/fit/estimate.h"
#include "core/fit/rating_likelihood.h"

namespace fettle::fit {

struct RatingOptions {
  int ratings = 0;  // From 2 to `kMaxRatings`.
  double step = 1;
  bool trusts_reports = false;  // Take them as true, unless some contradict each other.
  double confidence = 0.95;
};

using EstimateTable = std::vector<std::vector<Estimate>>;

struct RatingFit {
  Chain chain;  // Its moves are those of one step.
  double log_likelihood = 0;
  EstimateTable moves;
  EstimateTable shows;
  EstimateTable starts;
  bool errors = true;  // Whether reports were taken to err.
  int successions = 0;
  int improvements = 0;  // Among the successions of one reading by another.
};

// The result does not depend on the number of threads.
absl::StatusOr<RatingFit> FitRatings(const Lives& lives, const RatingOptions& options,
                                     Budget& budget);

// About how long the way from the best rating to the worst takes.
double RoughLife(const Lives& lives, int ratings);

}  // namespace fettle::fit
