#include "core/continuous/mixture/blind_start.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/gaussian/condense.h"

namespace fettle::mixture {
namespace {

constexpr int kMostSteps = 200;
constexpr int kComponents = 3;

// By inspection: the discounted mean of a step's cost.
std::vector<double> MeanCosts(const Forecaster& forecaster, int action, Budget& budget) {
  const ContinuousModel& model = forecaster.model();
  const double steps =
      std::min<double>(model.horizon.value_or(kMostSteps), 2 * EffectiveLength(model));
  std::vector<double> means(model.inspections.size());
  Mixture belief = model.initial;
  double total_weight = 0;
  for (int step = 0; step < std::min<double>(steps, kMostSteps); ++step) {
    Condense(kComponents, 0, belief);
    Forecast forecast = forecaster(belief, action, /*only=*/Forecaster::kNoInspection);
    const double weight = std::pow(model.discount, step);
    total_weight += weight;
    for (std::size_t i = 0; i < means.size(); ++i) {
      const double cost = forecast.sights[i].cost + model.discount * forecast.failure_cost;
      means[i] += weight / total_weight * (cost - means[i]);
    }
    belief = std::move(forecast.survivors);
    belief.insert(belief.end(), forecast.failed.begin(), forecast.failed.end());
    if (belief.empty() || budget.Spent()) break;
    Normalise(belief);
  }
  return means;
}

}  // namespace

Stage StartBlind(const Forecaster& forecaster, Budget& budget) {
  const ContinuousModel& model = forecaster.model();
  Stage stage;
  for (int action = 0; action < std::ssize(model.actions); ++action) {
    const std::vector<double> means = MeanCosts(forecaster, action, budget);
    for (int i = 0; i < std::ssize(means); ++i) {
      stage.alphas.push_back({action, i, {{0, ToFloat(means[i] * EffectiveLength(model))}}});
      // A failed witness keeps the forced action in the stage for good.
      stage.witnesses.push_back({{.mixture = model.initial, .failed = IsForced(model, action)}});
    }
  }
  return stage;
}

}  // namespace fettle::mixture
