#include "core/continuous/mixture/forecast.h"

#include <algorithm>
#include <cmath>

#include "core/continuous/filter.h"
#include "core/continuous/moments.h"
#include "core/continuous/outcome_chances.h"
#include "core/continuous/outcome_update.h"
#include "core/gaussian/condense.h"

namespace fettle::mixture {
namespace {

// A piece is split while curvature or uneven noise makes up more than this share of the reading's
// variance. Each piece is a column of the probes' tables, so far fewer are made than in the filter.
constexpr double kMisfitShare = 0.03;
constexpr double kLightestSplit = 0.2;

void AddGaugedPieces(const Gaussian& state, const Inspection& gauge,
                     std::vector<GaugedPiece>& pieces) {
  Lineariser linearise(state);
  const Linearisation line = linearise(gauge.reads);
  const Linearisation noise = linearise(gauge.sd);
  const double unevenness = linearise.Variance(noise);
  const double variance = linearise.Variance(line) + noise.mean * noise.mean + unevenness;
  if (state.weight > kLightestSplit && line.residual + unevenness > kMisfitShare * variance) {
    const Vector axis =
        line.residual > unevenness ? linearise.CurvedAxis(line) : linearise.SteepAxis(noise);
    for (const Gaussian& part : Split(state, axis)) AddGaugedPieces(part, gauge, pieces);
    return;
  }
  const double sd = std::max(std::sqrt(variance), 1e-9 * std::abs(line.mean) + 1e-100);
  pieces.push_back({state, line.mean, sd, Scaled(CovarianceWith(state, line.slope), 1 / sd)});
}

// The filter lets a curved move's skew go, which suits a belief. But the chance of failure lies in
// the tail, and values are linear in the belief only if the forecast is.
void AddMoved(const ContinuousModel& model, const Gaussian& from, int action, Mixture& moved) {
  Lineariser linearise(from);
  for (const Move& move : model.actions[action].moves) {
    if (from.weight < 0.2 || (move.mean.affine() && move.sd.constant())) continue;
    const Linearisation line = linearise(move.mean);
    const Linearisation noise = linearise(move.sd);
    const double unevenness = linearise.Variance(noise);
    const double variance = linearise.Variance(line) + noise.mean * noise.mean + unevenness;
    if (line.residual + unevenness <= 1e-4 * variance) continue;
    const Vector axis =
        line.residual > unevenness ? linearise.CurvedAxis(line) : linearise.SteepAxis(noise);
    for (const Gaussian& part : Split(from, axis)) AddMoved(model, part, action, moved);
    return;
  }
  Gaussian unit = from;
  unit.weight = 1;
  std::ranges::copy(WithChance(Predict(model, {unit}, action), from.weight),
                    std::back_inserter(moved));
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
  if (model.failure) limit_.emplace(*model.failure, model.range);
}

Forecast Forecaster::operator()(const Mixture& belief, int action, std::optional<int> only) const {
  Forecast forecast;
  for (const Gaussian& from : belief) AddMoved(model_, from, action, forecast.survivors);
  if (limit_) {
    Mixture failed = limit_->Part(forecast.survivors, /*failed=*/true);
    forecast.failure_cost = failure_cost_(failed);
    if (model_.announces_failure()) {
      forecast.failed = std::move(failed);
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
