#include "core/fit/wear.h"

#include <algorithm>
#include <array>

#include "core/gaussian/normal.h"

namespace fettle::fit {

std::string_view NameOf(Form form) {
  constexpr auto kNames = std::to_array<std::string_view>({"drift", "random-rate", "power-law"});
  return kNames[static_cast<int>(form)];
}

double Wear::Measured(double linear) const {
  if (reference == 0) return linear;
  const double power = 1 - exponent;
  const double rise = linear / reference - 1;
  return reference * std::exp(power == 0 ? rise : std::log1p(std::max(power * rise, -1.0)) / power);
}

Track::Track(const Wear& wear, const Life& life)
    : wear_(wear),
      placed_(life.age_known),
      level_(wear.Linear(wear.start)),
      rate_(wear.rate),
      level_variance_(wear.start_sd * wear.start_sd),
      rate_variance_(wear.rate_sd * wear.rate_sd) {}

Track::Seen Track::See(const Reading& reading) {
  const double gap = reading.age - age_;
  age_ = reading.age;
  if (!placed_) {
    placed_ = true;
    level_ = wear_.Linear(reading.value);
    level_variance_ = std::pow(wear_.gauge_sd * wear_.Slope(reading.value), 2);
    return {.condition = reading.value, .variance = wear_.gauge_sd * wear_.gauge_sd};
  }
  level_ += gap * rate_;
  level_variance_ +=
      gap * (2 * covariance_ + gap * rate_variance_ + wear_.diffusion * wear_.diffusion);
  covariance_ += gap * rate_variance_;

  // A power law's scale is taken as straight at the reading, and then at the condition that gives.
  double condition = reading.value;
  double slope = 1;
  double error = 0;
  double variance = 0;
  for (bool last = wear_.reference == 0;; last = true) {
    slope = wear_.Slope(condition);
    error = wear_.Linear(condition) + slope * (reading.value - condition) - level_;
    variance = level_variance_ + std::pow(wear_.gauge_sd * slope, 2);
    if (!(variance > 0)) return {.condition = reading.value};
    if (last) break;
    condition = std::clamp(wear_.Measured(level_ + error * level_variance_ / variance),
                           reading.value / 2, reading.value * 2);
  }

  level_ += error * level_variance_ / variance;
  rate_ += error * covariance_ / variance;
  const double kept = 1 - level_variance_ / variance;
  rate_variance_ = std::max(0.0, rate_variance_ - covariance_ * covariance_ / variance);
  covariance_ *= kept;
  level_variance_ *= kept;
  const double sd = std::sqrt(variance);
  return {.error = error / sd,
          .log_density = std::log(slope / sd) - kLogRootTwoPi - error * error / (2 * variance),
          .condition = wear_.reference == 0 ? level_ : condition,
          .variance = level_variance_ / (slope * slope)};
}

}  // namespace fettle::fit
