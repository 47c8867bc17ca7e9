#include "core/continuous/mixture/audit.h"

#include <algorithm>
#include <cmath>

#include "core/base/tally.h"
#include "core/continuous/mixture/tune.h"
#include "core/continuous/moments.h"

namespace fettle::mixture {
namespace {

constexpr int kFewestWalks = 8;

// An endless walk that is cut here is taken to go on as it began.
constexpr double kLongestWalk = 1000;

struct Trail {
  std::vector<Visit> visits;
  std::vector<double> residuals;
  std::vector<double> gross_costs;
};

void Inspect(const Workspace& workspace, std::span<const Stage> stages, Trail& trail) {
  const ContinuousModel& model = workspace.forecaster.model();
  for (const auto& [belief, choice] : trail.visits) {
    if (workspace.budget.Spent()) return;
    Future future = {workspace.forecaster, workspace.bank};
    if (model.horizon != belief.step + 1) future.alphas = stages[StageOf(model, belief.step + 1)].alphas;
    const Plan plan = PlanChoice(future, belief, choice.action, choice.inspection);
    trail.residuals.push_back(plan.value + ExpectedFailureCost(model, belief) - choice.value);
    if (T("DBG", 0) && std::abs(trail.residuals.back()) > T("DBG", 0)) { auto g = Moments(belief.mixture); printf("  t%d f%d n%zu m %.3f %.3f sd %.3f %.3f ch %d %d v %.4f d %.4f succ %zu\n", belief.step, belief.failed, belief.mixture.size(), g.mean[0], g.mean[1], sqrt(g.covariance[0][0]), sqrt(g.covariance[1][1]), choice.action, choice.inspection, choice.value, trail.residuals.back(), plan.successors.size()); }
    trail.gross_costs.push_back(plan.gross_cost);
  }
}

// The walks' lengths stand in for the discount, so every step counts alike.
void SumEndless(const ContinuousModel& model, const std::vector<Trail>& trails, Audit& audit) {
  double steps = 0;
  double total = 0;
  for (const Trail& trail : trails) {
    steps += static_cast<double>(trail.residuals.size());
    for (const double residual : trail.residuals) total += residual;
    for (const double cost : trail.gross_costs) audit.gross_cost += cost;
  }
  const double factor = EffectiveLength(model) / steps;
  Tally deviations;
  for (const Trail& trail : trails) {
    double deviation = 0;
    for (const double residual : trail.residuals) { deviation += residual - total / steps; audit.roughness += factor * std::abs(residual - total / steps); }
    deviations.Add(deviation);
  }
  audit.offsets = {factor * total};
  audit.standard_error = factor * static_cast<double>(trails.size()) * deviations.standard_error();
  audit.gross_cost *= factor;
}

void SumFinite(const ContinuousModel& model, const std::vector<Trail>& trails, Audit& audit) {
  const auto count = static_cast<double>(trails.size());
  audit.offsets.resize(CountStages(model));
  Tally totals;
  for (const Trail& trail : trails) {
    double total = 0;
    double gross_cost = 0;
    for (int step = CountStages(model) - 1; step >= 0; --step) {
      total = trail.residuals[step] + model.discount * total;
      gross_cost = trail.gross_costs[step] + model.discount * gross_cost;
      audit.offsets[step] += total / count;
    }
    totals.Add(total);
    audit.gross_cost += gross_cost / count;
  }
  audit.standard_error = totals.standard_error();
}

}  // namespace

double EffectiveLength(const ContinuousModel& model) {
  if (!model.horizon) return 1 / (1 - model.discount);
  if (model.discount == 1) return *model.horizon;
  return (1 - std::pow(model.discount, *model.horizon)) / (1 - model.discount);
}

Audit AuditPolicy(const Workspace& workspace, std::span<const Stage> stages,
                  const ContinuousPolicy& policy, int steps, std::uint64_t seed) {
  const ContinuousModel& model = policy.model();
  const double mean_length =
      model.horizon ? *model.horizon : std::min(EffectiveLength(model), kLongestWalk);
  const int walks = std::max(kFewestWalks, static_cast<int>(steps / mean_length));
  std::vector<Trail> trails(walks);
  workspace.budget.ParallelFor(walks, [&](int walk) {
    Random random(seed, walk);
    double length = mean_length;
    if (!model.horizon) {
      const double survival = (walk + random.Uniform()) / walks;
      length = std::min(1 + std::log(survival) / std::log(model.discount), 2 * kLongestWalk);
    }
    trails[walk].visits =
        Walk(policy, model.InitialBelief(), static_cast<int>(length), {}, random, workspace.budget);
    Inspect(workspace, stages, trails[walk]);
  });
  Audit audit;
  if (workspace.budget.Spent()) return audit;
  (model.horizon ? SumFinite : SumEndless)(model, trails, audit);
  for (Trail& trail : trails) std::ranges::move(trail.visits, std::back_inserter(audit.visits));
  return audit;
}

}  // namespace fettle::mixture
