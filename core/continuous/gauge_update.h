// Bayes' rule for news of one noisy scalar: a reading, a grade, or the side of the failure limit.

#pragma once

#include "core/continuous/posterior.h"
#include "core/continuous/state_function.h"

namespace fettle {

// `reads` plus N(0, sd^2) lay in `band`. A band of no width is a reading.
struct GaugeNews {
  const StateFunction& reads;
  const StateFunction& sd;
  Interval band;
};

// Adds what becomes of one component. Where `reads` is affine and `sd` constant, the pieces have
// the posterior's exact weight, mean and covariance.
void UpdateByGauge(const Gaussian& prior, const GaugeNews& news, const Range& range,
                   Posterior& posterior);

}  // namespace fettle
