// The lines that show a fit over its records, of a size that does not grow with them.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/fit/fit_ratings.h"
#include "core/fit/fit_wear.h"

namespace fettle::server {

struct FitSeries {
  std::string name;
  std::vector<double> ages;
  std::vector<double> values;

  void Add(double age, double value) {
    ages.push_back(age);
    values.push_back(value);
  }
};

struct FitLines {
  std::vector<FitSeries> observed;
  std::vector<FitSeries> fitted;
};

// Some lives, and the band of readings that `wear` expects.
FitLines PlotWear(const fit::WearFit& fit, const fit::Wear& wear,
                  std::span<const std::string> units);

// Each rating's share of the readings by age, and what the chain expects.
FitLines PlotRatings(const fit::Lives& lives, const fit::Chain& chain, double step,
                     std::span<const std::string> ratings);

}  // namespace fettle::server
