#include "core/continuous/mixture/backup.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "core/continuous/mixture/sampling.h"
#include "core/continuous/mixture/sparse_fit.h"

namespace fettle::mixture {
namespace {

constexpr int kBatch = 8;
constexpr int kBatchOfAStep = 256;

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

StepBackup::StepBackup(Workspace& workspace, std::span<Stage> stages, int step)
    : workspace_(workspace),
      model_(workspace.forecaster.model()),
      stages_(stages),
      first_stage_(step * workspace.calendar.stages_per_step()),
      future_{workspace.forecaster, workspace.calendar, workspace.bank,
              [stages](int stage) { return std::span<const Alpha>(stages[stage].alphas); }},
      envelopes_(workspace.calendar.stages_per_step()) {
  for (int stage = first_stage_; stage < first_stage_ + std::ssize(envelopes_); ++stage) {
    envelopes_[stage - first_stage_].assign(workspace.probes.size(),
                                            std::numeric_limits<float>::max());
    for (const Alpha& alpha : stages[stage].alphas) {
      if (workspace.budget.Spent()) return;
      LowerEnvelope(stage, alpha.action, workspace.tables.masses().Integrals(alpha.terms));
    }
  }
}

void StepBackup::LowerEnvelope(int stage, int action, std::span<const float> values) {
  const bool forced = IsForced(model_, action);
  const bool open = workspace_.calendar.GateOf(stage, /*failed=*/false).Opens(action);
  std::vector<float>& envelope = envelopes_[stage - first_stage_];
  for (std::size_t p = 0; p < envelope.size(); ++p) {
    if (workspace_.probes[p].point.belief.failed ? forced : open)
      envelope[p] = std::min(envelope[p], values[p]);
  }
}

StepBackup::Assessment StepBackup::Assess(int stage, const Point& point) const {
  Assessment known = {stage, point, std::vector<float>(workspace_.bank.size()), 0,
                      std::numeric_limits<double>::infinity()};
  workspace_.bank.FindMasses(point.belief.mixture, known.masses.data());
  const Gate gate = workspace_.calendar.GateOf(stage, point.belief.failed);
  const std::vector<Alpha>& alphas = stages_[stage].alphas;
  for (int j = 0; j < std::ssize(alphas); ++j) {
    if (!gate.Opens(alphas[j].action)) continue;
    if (const double value = Integrate(alphas[j].terms, known.masses); value < known.value) {
      known.best = j;
      known.value = value;
    }
  }
  return known;
}

StepBackup::Fitted StepBackup::Fit(const Plan& plan, const Assessment& known,
                                   double best_value) const {
  const Floats targets = workspace_.tables.Values(plan, future_);
  // The envelope is a backup behind, and is taken to move everywhere as it does here.
  const std::vector<float>& envelope = envelopes_[known.stage - first_stage_];
  const double drift = best_value - known.value;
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
    const double least = std::min<double>(envelope[p] + drift, targets[p]);
    inverses[p] = ToFloat(1 / tolerance(kProbeTolerance * probe.slack, targets[p], least));
    floor = std::min<double>(floor, targets[p]);
  }
  Fitted fitted = {.alpha = {plan.action, plan.inspection}};
  fitted.alpha.terms =
      FitSparse({.masses = workspace_.tables.masses(),
                 .targets = targets,
                 .inverse_tolerances = inverses,
                 .anchor_masses = known.masses,
                 .anchor_target = ToFloat(plan.value),
                 .anchor_inverse_tolerance = ToFloat(
                     1 / tolerance(kWitnessTolerance * known.point.slack, plan.value, best_value)),
                 .floor = ToFloat(floor - kDepth * (plan.value - floor)),
                 .selectable = workspace_.selectable,
                 .suggested = stages_[known.stage].alphas[known.best].terms,
                 .max_terms = workspace_.max_terms});
  fitted.values = workspace_.tables.masses().Integrals(fitted.alpha.terms);
  fitted.errors.resize(targets.size());
  for (std::size_t p = 0; p < targets.size(); ++p) {
    fitted.errors[p] = (fitted.values[p] - targets[p]) * inverses[p];
  }
  return fitted;
}

void StepBackup::Admit(int stage, const Fitted& fitted) {
  LowerEnvelope(stage, fitted.alpha.action, fitted.values);
  for (std::size_t p = 0; p < fitted.errors.size(); ++p) {
    workspace_.misfits[p] += fitted.errors[p] * fitted.errors[p];
  }
  ++workspace_.backups;
}

std::vector<StepBackup::Task> StepBackup::OrderTasks(
    const std::function<std::span<const Point>(int)>& points_of) const {
  std::vector<Task> tasks;
  for (int stage = first_stage_ + static_cast<int>(envelopes_.size()) - 1; stage >= first_stage_;
       --stage) {
    int position = 0;
    for (const Point& point : points_of(stage))
      tasks.push_back({stage, position++, point.belief.step});
  }
  std::ranges::stable_sort(tasks, std::greater(), &Task::step);
  return tasks;
}

void StepBackup::Renew() {
  const std::vector<Task> tasks =
      OrderTasks([&](int stage) { return std::span<const Point>(stages_[stage].witnesses); });
  // With a horizon, no backup builds on another of its step.
  const int batch = model_.horizon ? kBatchOfAStep : kBatch;
  for (int first = 0; first < std::ssize(tasks); first += batch) {
    std::vector<std::optional<Fitted>> results(std::min<int>(batch, std::ssize(tasks) - first));
    workspace_.budget.ParallelFor(static_cast<int>(results.size()), [&](int i) {
      if (workspace_.budget.Spent()) return;
      const Task& task = tasks[first + i];
      const Point& witness = stages_[task.stage].witnesses[task.position];
      const Plan plan = Cheapest(PlanEachChoice(future_, task.stage, witness.belief));
      if (!workspace_.budget.Spent())
        results[i] = Fit(plan, Assess(task.stage, witness), plan.value);
    });
    if (workspace_.budget.Spent()) return;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Task& task = tasks[first + i];
      Admit(task.stage, *results[i]);
      float& slack = stages_[task.stage].witnesses[task.position].slack;
      slack = std::min(kFading * slack, kRemoteSlack);
      stages_[task.stage].alphas[task.position] = std::move(results[i]->alpha);
    }
  }
}

void StepBackup::Extend(std::span<const std::vector<Point>> points) {
  const std::vector<Task> tasks =
      OrderTasks([&](int stage) { return std::span<const Point>(points[stage]); });
  for (int first = 0; first < std::ssize(tasks); first += kBatch) {
    std::vector<std::optional<Fitted>> results(std::min<int>(kBatch, std::ssize(tasks) - first));
    workspace_.budget.ParallelFor(static_cast<int>(results.size()), [&](int i) {
      if (workspace_.budget.Spent()) return;
      const Task& task = tasks[first + i];
      const Point& point = points[task.stage][task.position];
      const Assessment known = Assess(task.stage, point);
      const Plan plan = Cheapest(PlanEachChoice(future_, task.stage, point.belief));
      const bool gains = plan.value < known.value - point.slack * workspace_.resolution;
      if (gains && !workspace_.budget.Spent()) results[i] = Fit(plan, known, plan.value);
    });
    if (workspace_.budget.Spent()) return;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      const Task& task = tasks[first + i];
      Admit(task.stage, *results[i]);
      stages_[task.stage].alphas.push_back(std::move(results[i]->alpha));
      stages_[task.stage].witnesses.push_back(points[task.stage][task.position]);
    }
  }
}

std::vector<Alpha> StepBackup::FitAlternatives(int stage, std::span<const Point> points) {
  std::vector<Alpha> alphas = stages_[stage].alphas;
  for (const Point& point : points) {
    if (workspace_.budget.Spent()) break;
    const Assessment known = Assess(stage, point);
    std::vector<double> least(CountChoices(model_), std::numeric_limits<double>::infinity());
    for (const Alpha& alpha : alphas) {
      double& value = least[ChoiceIndex(model_, alpha.action, alpha.inspection)];
      value = std::min(value, Integrate(alpha.terms, known.masses));
    }
    std::vector<Plan> plans = PlanEachChoice(future_, stage, point.belief);
    const double best = Cheapest(plans).value;
    std::erase_if(plans, [&](const Plan& plan) {
      return least[ChoiceIndex(model_, plan.action, plan.inspection)] - plan.value <=
             kAlternativeResolutions * point.slack * workspace_.resolution +
                 kAlternativeShare * (plan.value - best);
    });
    const std::size_t first = alphas.size();
    alphas.resize(first + plans.size());
    workspace_.budget.ParallelFor(static_cast<int>(plans.size()), [&](int i) {
      if (!workspace_.budget.Spent()) alphas[first + i] = Fit(plans[i], known, best).alpha;
    });
    workspace_.backups += std::ssize(plans);
  }
  return alphas;
}

}  // namespace fettle::mixture
