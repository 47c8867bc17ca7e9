// A plant with an undated and a dated asset of `kWearModel`. That model is linear, so beliefs are
// checked against a Kalman filter by hand.

#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "tests/server/assets/plant.h"

namespace fettle::testing {

struct Kalman {
  Kalman Run(int steps = 1) const { return {mean + 0.1 * steps, variance + 0.01 * steps}; }
  Kalman See(double reading, double sd = 0.1) const {
    const double gain = variance / (variance + sd * sd);
    return {mean + gain * (reading - mean), (1 - gain) * variance};
  }

  double mean = 0.1;
  double variance = 0.01;
};

MATCHER_P(Believes, expected, std::to_string(expected.mean)) {
  const double mean = arg.mean().at("wear");
  const double sd = arg.sd().at("wear");
  *result_listener << mean << " with an sd of " << sd << " at step " << arg.belief().step();
  return std::abs(mean - expected.mean) < 1e-9 && std::abs(sd * sd - expected.variance) < 1e-9;
}

inline constexpr std::int64_t kDay = 86'400;
inline constexpr std::int64_t kStart = 1'500'000'000;

// The model's step is 30 days.
inline std::string Day(const std::string& field, double day) {
  return field + " {seconds: " + std::to_string(kStart + std::llround(day * kDay)) + "} ";
}

class TwoAssets : public ::testing::Test, public Plant {
 protected:
  TwoAssets() {
    ValueOf(Create("a", policy, "labels {key: 'site' value: 'north'}"));
    ValueOf(Create("dated", policy, Day("start_time", 0)));
  }

  const std::string policy = Solve();
};

}  // namespace fettle::testing
