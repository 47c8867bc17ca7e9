#include "core/continuous/mixture/forecast.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/continuous/filter.h"
#include "core/continuous/noisy_line.h"
#include "core/continuous/outcome_chances.h"
#include "core/continuous/outcome_update.h"

namespace fettle::mixture {
namespace {

// Stricter than the filter, since the chance of failure lies in the tail.
constexpr double kMoveTolerance = 0.1;

// The filter splits a belief about the reading that came, and a plan needs pieces that suit every
// reading. One is split while its line misses more than this share of the reading's variance.
constexpr double kReadingMisfit = 0.03;

// Each piece is a column of the probes' tables, so light ones stay whole.
constexpr double kLightestSplit = 0.2;

void AddGaugedPieces(const Gaussian& state, const Inspection& gauge,
                     std::vector<GaugedPiece>& pieces) {
  Lineariser linearise(state);
  const NoisyLine fit(linearise, gauge.reads, gauge.sd);
  const Linearisation& line = fit.line;
  if (state.weight > kLightestSplit &&
      line.residual + fit.unevenness > kReadingMisfit * fit.variance) {
    for (const Gaussian& part : Split(state, fit.WorstAxis(linearise)))
      AddGaugedPieces(part, gauge, pieces);
    return;
  }
  // A reading that is certain still needs a unit.
  const double sd = std::max(std::sqrt(fit.variance), 1e-9 * std::abs(line.mean) + 1e-100);
  pieces.push_back({state, line.mean, sd, Scaled(CovarianceWith(state, line.slope), 1 / sd)});
}

// After a move without noise the failure cost is a step. The best plan would go right up to it,
// where no sum of Gaussians can follow. So the step is blurred to this share of the range.
constexpr double kLeastNoise = 0.004;

Vector FindBlur(const Failure& failure, const Action& action, const Range& range) {
  Vector blur{};
  for (const Vector& direction : failure.margin.Directions()) {
    for (int i = 0; i < range.size; ++i) {
      if (direction[i] == 0) continue;
      const std::optional<double> sd = action.moves[i].sd.constant();
      blur[i] = sd ? std::pow(kLeastNoise * range.width(i), 2) - *sd * *sd : 0;
      if (blur[i] <= 0) return {};
    }
  }
  return blur;
}

Mixture Blurred(Mixture mixture, const Vector& blur) {
  for (Gaussian& gaussian : mixture) {
    for (int i = 0; i < gaussian.size; ++i) gaussian.covariance[i][i] += blur[i];
  }
  return mixture;
}

Mixture PartWithOutcome(const Mixture& mixture, const OutcomeChances& chances, int outcome) {
  Posterior posterior;
  for (const Gaussian& gaussian : mixture) UpdateByOutcome(gaussian, chances, outcome, posterior);
  Mixture part;
  const double chance = posterior.MoveInto(part);
  return WithChance(std::move(part), chance);
}

}  // namespace

std::size_t Forecast::bytes() const {
  std::size_t gaussians = survivors.size() + failed.size();
  std::size_t pieces = 0;
  for (const Sight& sight : sights) {
    pieces += sight.pieces.size();
    for (const Mixture& outcome : sight.outcomes) gaussians += outcome.size();
  }
  return sizeof(Forecast) + sights.size() * sizeof(Sight) + gaussians * sizeof(Gaussian) +
         pieces * sizeof(GaugedPiece);
}

Forecaster::Forecaster(const ContinuousModel& model)
    : model_(model),
      common_cost_(model.cost, model.range),
      failure_cost_(model.failure ? model.failure->cost : StateFunction(), model.range) {
  for (const Action& action : model.actions) action_costs_.emplace_back(action.cost, model.range);
  for (const Inspection& inspection : model.inspections) {
    inspection_costs_.emplace_back(inspection.cost, model.range);
  }
  if (!model.failure) return;
  limit_.emplace(*model.failure, model.range);
  for (const Action& action : model.actions)
    blurs_.push_back(FindBlur(*model.failure, action, model.range));
}

Forecast Forecaster::operator()(const Mixture& belief, int action, std::optional<int> only) const {
  Forecast forecast = {.survivors = Predict(model_, belief, action, kMoveTolerance)};
  if (limit_) {
    forecast.failure_cost =
        failure_cost_(limit_->Part(Blurred(forecast.survivors, blurs_[action]), /*failed=*/true));
    if (model_.announces_failure()) {
      forecast.failed = limit_->Part(forecast.survivors, /*failed=*/true);
      forecast.survivors = limit_->Part(forecast.survivors, /*failed=*/false);
    }
  }
  const double cost = common_cost_(belief) + action_costs_[action](belief);
  for (int i = 0; i < std::ssize(model_.inspections); ++i) {
    const Inspection& inspection = model_.inspections[i];
    Sight& sight = forecast.sights.emplace_back(Sight{.cost = cost + inspection_costs_[i](belief)});
    if (only.value_or(i) != i || inspection.kind == Inspection::Kind::kBlind) continue;
    if (inspection.kind == Inspection::Kind::kOutcomes) {
      for (int outcome = 0; outcome < inspection.outcomes->count(); ++outcome) {
        sight.outcomes.push_back(
            PartWithOutcome(forecast.survivors, *inspection.outcomes, outcome));
      }
    } else {
      for (const Gaussian& state : forecast.survivors) {
        AddGaugedPieces(state, inspection, sight.pieces);
      }
    }
  }
  return forecast;
}

std::vector<StateFunction> Forecaster::CostTerms() const {
  std::vector<StateFunction> terms = common_cost_.terms();
  const auto add = [&](const CostIntegral& cost) {
    terms.insert(terms.end(), cost.terms().begin(), cost.terms().end());
  };
  add(failure_cost_);
  std::ranges::for_each(action_costs_, add);
  std::ranges::for_each(inspection_costs_, add);
  return terms;
}

}  // namespace fettle::mixture
