#include "core/continuous/mixture/backup.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "core/continuous/mixture/sampling.h"
#include "core/continuous/mixture/sparse_fit.h"

namespace fettle::mixture {
namespace {

constexpr int kBatch = 8;

// An error matters only if it changes the least value, so a fit may miss by a share of the amount
// by which its plan loses at the probe. That share rises from the first to the second as the loss
// outgrows the value itself, or the exact height of ruin would claim every component.
constexpr double kShareOfSmallLoss = 0.04;
constexpr double kShareOfGreatLoss = 0.15;
// Nor can a probe whose value is far from the witness's be held to the same absolute error.
constexpr double kShareOfDistance = 0.001;
constexpr double kProbeTolerance = 2;  // In resolutions, like the next.
constexpr double kWitnessTolerance = 0.5;

// How far the constant may lie below the least target, as a share of the witness's height above it.
constexpr double kDepth = 0.05;

// A witness's slack grows by this in each round, so that what past policies needed fades away.
constexpr float kFading = 1.3F;

// Floats carry the targets to no more than this.
constexpr double kRounding = 1e-6;

// An alternative's value is good enough within this many resolutions and this share of its loss.
constexpr double kAlternativeResolutions = 10;
constexpr double kAlternativeShare = 0.05;

Plan Cheapest(const std::vector<Plan>& plans) {
  return *std::ranges::min_element(plans, {}, &Plan::value);
}

}  // namespace

StageBackup::StageBackup(Workspace& workspace, Stage& stage, const Stage* next)
    : workspace_(workspace),
      model_(workspace.forecaster.model()),
      stage_(stage),
      next_(next),
      envelope_(workspace.probes.size(), std::numeric_limits<float>::max()) {
  for (const Alpha& alpha : stage.alphas) {
    if (workspace.budget.Spent()) return;
    LowerEnvelope(alpha.action, workspace.tables.masses().Integrals(alpha.terms));
  }
}

Future StageBackup::future() const {
  return {workspace_.forecaster, workspace_.bank,
          next_ != nullptr ? next_->alphas : std::span<const Alpha>()};
}

void StageBackup::LowerEnvelope(int action, std::span<const float> values) {
  const bool forced = IsForced(model_, action);
  for (std::size_t p = 0; p < envelope_.size(); ++p) {
    if (forced || !workspace_.probes[p].point.belief.failed)
      envelope_[p] = std::min(envelope_[p], values[p]);
  }
}

StageBackup::Standing StageBackup::Assess(const Point& point) const {
  Standing standing = {point, std::vector<float>(workspace_.bank.size()), 0,
                       std::numeric_limits<double>::infinity()};
  workspace_.bank.FindMasses(point.belief.mixture, standing.masses.data());
  for (int j = 0; j < std::ssize(stage_.alphas); ++j) {
    if (!Allows(model_, point.belief, stage_.alphas[j].action)) continue;
    if (const double value = Integrate(stage_.alphas[j].terms, standing.masses);
        value < standing.value) {
      standing.best = j;
      standing.value = value;
    }
  }
  return standing;
}

StageBackup::Fitted StageBackup::Fit(const Plan& plan, const Standing& standing,
                                     double best_value) const {
  const Floats targets = workspace_.tables.Values(plan, future());
  // The envelope is a backup behind, and is taken to move everywhere as it does here.
  const double drift = best_value - standing.value;
  const auto tolerance = [&](double resolutions, double target, double least) {
    const double loss = target - least;
    const double greatness = loss / (loss + 2 * workspace_.scale + workspace_.resolution);
    return resolutions * workspace_.resolution + kShareOfDistance * std::abs(least - best_value) +
           std::lerp(kShareOfSmallLoss, kShareOfGreatLoss, greatness) * loss +
           kRounding * (std::abs(target) + std::abs(plan.value));
  };
  const bool forced = IsForced(model_, plan.action);
  Floats inverses(targets.size());
  double floor = plan.value;
  for (std::size_t p = 0; p < targets.size(); ++p) {
    const Point& probe = workspace_.probes[p].point;
    if (!forced && probe.belief.failed) continue;
    const double least = std::min<double>(envelope_[p] + drift, targets[p]);
    inverses[p] = ToFloat(1 / tolerance(kProbeTolerance * probe.slack, targets[p], least));
    floor = std::min<double>(floor, targets[p]);
  }
  Fitted fitted = {.alpha = {plan.action, plan.inspection}};
  fitted.alpha.terms = FitSparse(
      {.masses = workspace_.tables.masses(),
       .targets = targets,
       .inverse_tolerances = inverses,
       .anchor_masses = standing.masses,
       .anchor_target = ToFloat(plan.value),
       .anchor_inverse_tolerance =
           ToFloat(1 / tolerance(kWitnessTolerance * standing.point.slack, plan.value, best_value)),
       .floor = ToFloat(floor - kDepth * (plan.value - floor)),
       .selectable = workspace_.selectable,
       .suggested = stage_.alphas[standing.best].terms,
       .max_terms = workspace_.max_terms});
  fitted.values = workspace_.tables.masses().Integrals(fitted.alpha.terms);
  fitted.errors.resize(targets.size());
  for (std::size_t p = 0; p < targets.size(); ++p) {
    fitted.errors[p] = (fitted.values[p] - targets[p]) * inverses[p];
  }
  return fitted;
}

void StageBackup::Admit(const Fitted& fitted) {
  LowerEnvelope(fitted.alpha.action, fitted.values);
  for (std::size_t p = 0; p < envelope_.size(); ++p) {
    workspace_.misfits[p] += fitted.errors[p] * fitted.errors[p];
  }
  ++workspace_.backups;
}

void StageBackup::Renew() {
  // Later beliefs first, so that values travel back along a whole walk in one round.
  std::vector<int> order(stage_.alphas.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int j) { return stage_.witnesses[j].belief.step; });
  const int batch = next_ == &stage_ ? kBatch : static_cast<int>(order.size());
  for (int first = 0; first < std::ssize(order); first += batch) {
    std::vector<std::optional<Fitted>> results(std::min<int>(batch, std::ssize(order) - first));
    workspace_.budget.ParallelFor(static_cast<int>(results.size()), [&](int i) {
      if (workspace_.budget.Spent()) return;
      const Point& witness = stage_.witnesses[order[first + i]];
      const Plan plan = Cheapest(PlanEachChoice(future(), witness.belief));
      if (!workspace_.budget.Spent()) results[i] = Fit(plan, Assess(witness), plan.value);
    });
    if (workspace_.budget.Spent()) return;
    for (std::size_t i = 0; i < results.size(); ++i) {
      Admit(*results[i]);
      float& slack = stage_.witnesses[order[first + i]].slack;
      slack = std::min(kFading * slack, kRemoteSlack);
      stage_.alphas[order[first + i]] = std::move(results[i]->alpha);
    }
  }
}

void StageBackup::Extend(std::span<const Point> points) {
  for (int first = 0; first < std::ssize(points); first += kBatch) {
    std::vector<std::optional<Fitted>> results(std::min<int>(kBatch, std::ssize(points) - first));
    workspace_.budget.ParallelFor(static_cast<int>(results.size()), [&](int i) {
      if (workspace_.budget.Spent()) return;
      const Point& point = points[first + i];
      const Standing standing = Assess(point);
      const Plan plan = Cheapest(PlanEachChoice(future(), point.belief));
      const bool gains = plan.value < standing.value - point.slack * workspace_.resolution;
      if (gains && !workspace_.budget.Spent()) results[i] = Fit(plan, standing, plan.value);
    });
    if (workspace_.budget.Spent()) return;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      Admit(*results[i]);
      stage_.alphas.push_back(std::move(results[i]->alpha));
      stage_.witnesses.push_back(points[first + i]);
    }
  }
}

std::vector<Alpha> StageBackup::FitAlternatives(std::span<const Point> points) {
  std::vector<Alpha> alphas = stage_.alphas;
  for (const Point& point : points) {
    if (workspace_.budget.Spent()) break;
    const Standing standing = Assess(point);
    std::vector<double> known(CountChoices(model_), std::numeric_limits<double>::infinity());
    for (const Alpha& alpha : alphas) {
      double& value = known[ChoiceIndex(model_, alpha.action, alpha.inspection)];
      value = std::min(value, Integrate(alpha.terms, standing.masses));
    }
    std::vector<Plan> plans = PlanEachChoice(future(), point.belief);
    const double best = Cheapest(plans).value;
    std::erase_if(plans, [&](const Plan& plan) {
      return known[ChoiceIndex(model_, plan.action, plan.inspection)] - plan.value <=
             kAlternativeResolutions * point.slack * workspace_.resolution +
                 kAlternativeShare * (plan.value - best);
    });
    const std::size_t first = alphas.size();
    alphas.resize(first + plans.size());
    workspace_.budget.ParallelFor(static_cast<int>(plans.size()), [&](int i) {
      if (!workspace_.budget.Spent()) alphas[first + i] = Fit(plans[i], standing, best).alpha;
    });
    workspace_.backups += std::ssize(plans);
  }
  return alphas;
}

}  // namespace fettle::mixture
