#include "core/continuous/mixture/audit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/tally.h"
#include "core/continuous/check.h"
#include "core/continuous/mixture/mixture_policy.h"
#include "core/continuous/moments.h"

namespace fettle::mixture {
namespace {

constexpr int kFewestWalks = 8;

// An endless walk that is cut here is taken to go on as it began.
constexpr double kLongestWalk = 1000;

// Only about so many of the walks' beliefs are handed on.
constexpr double kKeptVisits = 2048;

struct Step {
  double residual;
  double gross_cost;
};
using Trail = std::vector<Step>;

Trail Examine(const Future& future, std::span<Visit> visits, Budget& budget) {
  const ContinuousModel& model = future.forecaster.model();
  Trail trail;
  for (auto& [belief, choice, flattery] : visits) {
    if (budget.Spent()) break;
    const Plan plan = PlanChoice(future, future.calendar.StageOf(belief), belief, choice.action,
                                 choice.inspection);
    flattery = plan.value + ExpectedFailureCost(model, belief) - choice.value;
    trail.push_back({flattery, plan.gross_cost});
  }
  return trail;
}

// The walks' lengths stand in for the discount, so every step counts alike.
Audit SumEndless(const ContinuousModel& model, const std::vector<Trail>& trails) {
  Tally residuals;
  for (const Trail& trail : trails) {
    for (const Step& step : trail) residuals.Add(step.residual);
  }
  const double share = EffectiveLength(model) / static_cast<double>(residuals.count());
  Audit audit = {.offsets = {residuals.mean() * EffectiveLength(model)}};
  Tally deviations;
  for (const Trail& trail : trails) {
    double deviation = 0;
    for (const Step& step : trail) {
      deviation += step.residual - residuals.mean();
      audit.roughness += share * std::abs(step.residual - residuals.mean());
      audit.scale += share * kGrossShare * step.gross_cost;
    }
    deviations.Add(deviation);
  }
  audit.standard_error = share * static_cast<double>(trails.size()) * deviations.standard_error();
  return audit;
}

Audit SumFinite(const ContinuousModel& model, const std::vector<Trail>& trails) {
  const auto count = static_cast<double>(trails.size());
  Audit audit = {.offsets = std::vector<double>(CountSteps(model))};
  Tally totals;
  for (const Trail& trail : trails) {
    double total = 0;
    double roughness = 0;
    double gross_cost = 0;
    for (int t = CountSteps(model) - 1; t >= 0; --t) {
      total = trail[t].residual + model.discount * total;
      roughness = std::abs(trail[t].residual) + model.discount * roughness;
      gross_cost = trail[t].gross_cost + model.discount * gross_cost;
      audit.offsets[t] += total / count;
    }
    totals.Add(total);
    audit.roughness += roughness / count;
    audit.scale += kGrossShare * gross_cost / count;
  }
  audit.standard_error = totals.standard_error();
  return audit;
}

}  // namespace

Auditor::Result Auditor::Run(const std::shared_ptr<const ValueTable>& table, int steps,
                             std::uint64_t seed, Budget& budget) const {
  const ContinuousModel& model = *model_;
  const MixturePolicy policy(model_, {table, table, std::vector<double>(CountSteps(model))});
  const Future future = {forecaster_, policy.calendar(), table->bank(),
                         [&](int stage) { return std::span<const Alpha>(table->alphas(stage)); }};
  const double mean_length =
      model.horizon ? *model.horizon : std::min(EffectiveLength(model), kLongestWalk);
  const int walks = std::max(kFewestWalks, static_cast<int>(steps / mean_length));
  std::vector<Trail> trails(walks);
  std::vector<std::vector<Visit>> kept(walks);
  budget.ParallelFor(walks, [&](int walk) {
    Random random(seed, walk);
    double length = mean_length;
    if (!model.horizon) {
      const double survival = (walk + random.Uniform()) / walks;
      length = std::min(1 + std::log(survival) / std::log(model.discount), 2 * kLongestWalk);
    }
    std::vector<Visit> visits = Walk(policy, static_cast<int>(length), {}, random, budget);
    trails[walk] = Examine(future, visits, budget);
    if (walk * mean_length < kKeptVisits) kept[walk] = std::move(visits);
  });
  if (budget.Spent()) return {};
  Result result = {model.horizon ? SumFinite(model, trails) : SumEndless(model, trails)};
  Audit& audit = result.audit;
  audit.cost = policy.NewPilot()->Choose(model.InitialBelief()).value + audit.offsets[0];
  audit.scale = std::max(audit.scale, std::abs(audit.cost));
  for (std::vector<Visit>& visits : kept)
    std::ranges::move(visits, std::back_inserter(result.visits));
  return result;
}

}  // namespace fettle::mixture
