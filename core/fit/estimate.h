// A number that was fitted, and how well the records tell it.

#pragma once

#include <optional>

namespace fettle::fit {

struct Estimate {
  double value = 0;
  // Its confidence interval. An end is left out where the records set no bound.
  std::optional<double> lower;
  std::optional<double> upper;
  bool fixed = false;
  bool identified = true;  // False if it cannot be told from 0, or is all but free.
};

}  // namespace fettle::fit
