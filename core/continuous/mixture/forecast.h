// All that one action leads to from a belief, whatever the alpha-functions.

#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/continuous/mixture/expectations.h"
#include "core/continuous/model.h"

namespace fettle::mixture {

// A piece of the next state's distribution, under which a reading is jointly Gaussian with it.
struct GaugedPiece {
  Gaussian state;
  double mean = 0;    // Of the reading, like `sd`, which includes the noise.
  double sd = 0;      // Positive.
  Vector covariance;  // Of the state with the reading, over `sd`.
};

// A reading in sd from its mean, kept finite for the sake of floats.
inline float Standardise(double reading, double mean, double inverse_sd) {
  constexpr double kFar = 1e6;
  return static_cast<float>(std::clamp((reading - mean) * inverse_sd, -kFar, kFar));
}

// What one inspection makes of the survivors. A blind one fills in only its cost.
struct Sight {
  double cost = 0;  // All that the step pays, apart from failure.
  std::vector<GaugedPiece> pieces;
  std::vector<Mixture> outcomes;
};

// The weights of each mixture sum to its chance.
struct Forecast {
  Mixture survivors;  // Where no failure is announced.
  Mixture failed;
  double failure_cost = 0;  // Due at the next step.
  std::vector<Sight> sights;

  std::size_t bytes() const;
};

// Immutable and thread-safe. Must not outlive the model.
class Forecaster {
 public:
  static constexpr int kNoInspection = -1;

  explicit Forecaster(const ContinuousModel& model);

  // With `only`, the other inspections see nothing.
  Forecast operator()(const Mixture& belief, int action, std::optional<int> only = {}) const;

  const ContinuousModel& model() const { return model_; }
  const std::optional<FailureLimit>& limit() const { return limit_; }

  // Every cost of the model, taken apart into its terms.
  std::vector<StateFunction> CostTerms() const;

 private:
  const ContinuousModel& model_;
  CostIntegral common_cost_;
  CostIntegral failure_cost_;
  std::vector<CostIntegral> action_costs_;
  std::vector<CostIntegral> inspection_costs_;
  std::optional<FailureLimit> limit_;
  std::vector<Vector> blurs_;  // By action: variances that only the failure cost sees.
};

}  // namespace fettle::mixture
