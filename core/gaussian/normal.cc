#include "core/gaussian/normal.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>

namespace fettle {
namespace {

// Beyond this, differences of the distribution function lose the variance to cancellation.
constexpr double kFarTail = 25;

// A narrower band is flat, to rounding.
constexpr double kNarrowBand = 1e-4;

// Far out, the density is all but exponential, with rate `low`.
TruncatedNormal TruncateFarTail(double low, double high) {
  const double span = std::min(low * (high - low), 700.0);
  const double kept = -std::expm1(-span);
  const double lost_odds = (1 - kept) / kept;
  return {.log_mass = -0.5 * low * low - kLogRootTwoPi + std::log(kept / low),
          .mean = low + (1 - span * lost_odds) / low,
          .variance = std::max(0.0, 1 - span * span * lost_odds / kept) / (low * low)};
}

}  // namespace

double NormalQuantile(double chance) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * chance, InDoubles());
}

TruncatedNormal Truncate(double low, double high) {
  if (low + high < 0) {
    TruncatedNormal mirrored = Truncate(-high, -low);
    mirrored.mean = -mirrored.mean;
    return mirrored;
  }
  if (low > kFarTail) return TruncateFarTail(low, high);
  if (const double width = high - low; width < kNarrowBand) {
    const double middle = low + width / 2;
    return {std::log(width * NormalDensity(middle)), middle, width * width / 12};
  }
  const double mass = NormalCdf(-low) - NormalCdf(-high);
  const double at_low = NormalDensity(low) / mass;
  const double at_high = NormalDensity(high) / mass;
  const double mean = at_low - at_high;
  const double edges = (at_low > 0 ? low * at_low : 0) - (at_high > 0 ? high * at_high : 0);
  return {std::log(mass), mean, std::max(0.0, 1 + edges - mean * mean)};
}

}  // namespace fettle
