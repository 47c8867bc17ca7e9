// Figures from simulation, with their errors.

#pragma once

#include <span>

#include "core/decision/costs.h"

namespace fettle::decision {

struct Estimate {
  double mean = 0;
  double standard_error = 0;
  double low = 0;  // The 95% interval.
  double high = 0;
};

struct Spend {
  Estimate total;
  Estimate inspection;
  Estimate action;
  Estimate failure;
  Estimate running;
};

// Makes estimates from independent batches. A single batch is taken to be exact.
class Estimator {
 public:
  explicit Estimator(int batches);

  Estimate Around(double mean, double standard_error) const;

  // The sum of `parts` over the sum of `wholes`.
  Estimate Ratio(std::span<const double> parts, std::span<const double> wholes) const;
  Spend Ratio(std::span<const Costs> parts, std::span<const double> wholes) const;

  // The same for a chance, whose interval is skewed so that it stays between 0 and 1.
  Estimate Chance(std::span<const double> parts, std::span<const double> wholes) const;

 private:
  double reach_ = 0;  // Of the interval, in standard errors.
};

// The chance of something that `hits` of `trials` independent episodes showed.
Estimate Share(double hits, double trials);

// The mean of `a` less that of `b`, which are paired as far as both go. Each has two or more.
Estimate Difference(std::span<const double> a, std::span<const double> b);

}  // namespace fettle::decision
