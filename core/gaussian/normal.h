// The standard normal distribution.

#pragma once

#include <cmath>
#include <numbers>

namespace fettle {

inline constexpr double kLogRootTwoPi = 0.91893853320467274178;

inline double NormalDensity(double z) { return std::exp(-0.5 * z * z - kLogRootTwoPi); }
inline double NormalCdf(double z) { return 0.5 * std::erfc(-z / std::numbers::sqrt2); }

// The inverse of `NormalCdf`, for a chance strictly between 0 and 1.
double NormalQuantile(double chance);

struct TruncatedNormal {
  double log_mass;
  double mean;
  double variance;
};

// The part between `low` and `high`, either of which may be infinite. Accurate far into the tails.
TruncatedNormal Truncate(double low, double high);

}  // namespace fettle
