// The quantiles of one variable at one step.

#pragma once

#include <span>
#include <vector>

#include "core/decision/estimate.h"
#include "core/gaussian/gaussian.h"

namespace fettle::decision {

struct Spread {
  Estimate mean;
  std::vector<double> quantiles;
  std::vector<double> standard_errors;
};

// Exact.
Spread SpreadOf(const Mixture& mixture, int variable, std::span<const double> levels);

// From draws, batch after batch, `counts` of each. It sorts them.
Spread SpreadOf(std::span<double> points, std::span<const double> counts,
                std::span<const double> levels, const Estimator& estimator);

}  // namespace fettle::decision
