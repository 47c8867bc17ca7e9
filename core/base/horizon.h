// How far ahead a discount and a horizon look.

#pragma once

#include <cmath>
#include <optional>

namespace fettle {

// The discounted number of steps. Without a horizon, the discount must be below 1.
inline double EffectiveHorizon(double discount, std::optional<int> horizon) {
  if (!horizon) return 1 / (1 - discount);
  if (discount == 1) return *horizon;
  return (1 - std::pow(discount, *horizon)) / (1 - discount);
}

}  // namespace fettle
