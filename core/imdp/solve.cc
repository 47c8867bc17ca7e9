#include "core/imdp/solve.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "core/imdp/certify/by_components.h"
#include "core/imdp/iteration/accelerator.h"
#include "core/imdp/iteration/value_iteration.h"
#include "core/imdp/model_backup.h"

namespace fettle {
namespace {

constexpr double kDefaultGap = 1e-6;
constexpr double kSecondsBetweenReports = 0.05;

absl::StatusOr<ControlMethod> MethodOf(const IntervalModel& model, const std::string& name) {
  if (name.empty()) return ControlMethod::kDefault;
  const std::vector<std::string> known = {"reference"};
  FETTLE_RETURN_IF_ERROR(WithinField("method", FindName("method", name, known).status()));
  if (model.controlled.empty()) {
    return FieldError("method", "'reference' is for models with controls, and this one has none");
  }
  return ControlMethod::kReference;
}

// A model with few transitions a state mixes slowly, and mostly falls into small components.
bool GoesByComponents(const IntervalModel& model, const Task& task) {
  constexpr int kFewTransitions = 4;
  const bool thin = model.controlled.empty() &&
                    model.rows.entry_count() / model.rows.state_count() < kFewTransitions;
  return !task.horizon && (task.discount == 1 || thin);
}

// All but the stages of a horizon, which are declared as they are made.
std::size_t Footprint(const IntervalModel& model, const Objective& objective) {
  constexpr std::size_t kBytesPerState = 96;
  const RowTable& rows = model.rows;
  std::size_t bytes =
      objective.bytes() + ModelBackup::Bytes(model) + rows.state_count() * kBytesPerState;
  if (objective.horizon) return bytes;
  std::size_t moves = 0;
  for (StateIndex state = 0; state < rows.state_count(); ++state) {
    int longest = 0;
    for (const RowIndex row : rows.RowsOf(state)) longest = std::max(longest, rows.Row(row).size);
    moves += longest;
  }
  bytes += Accelerator::Bytes(rows.state_count(), moves);
  return GoesByComponents(model, objective) ? bytes + BytesByComponents(rows) : bytes;
}

OnBounds Reporter(const Objective& objective, const Budget& budget, const OnProgress& on_progress) {
  return [&, round = 0, due = 0.0](const Enclosure& bounds, std::int64_t backups) mutable {
    ++round;
    if (!on_progress) return;
    const double now = budget.elapsed_seconds();
    if (now < due) return;
    due = now + std::min(kSecondsBetweenReports, now / 8);
    const double value = objective.InOwnTerms(bounds.upper);
    Progress progress = {"improving", now, value, round, backups};
    if (!IsHuge(bounds.lower) && !IsHuge(bounds.upper)) {
      progress.lower = std::min(value, objective.InOwnTerms(bounds.lower));
      progress.upper = std::max(value, objective.InOwnTerms(bounds.lower));
    }
    on_progress(progress);
  };
}

absl::StatusOr<IntervalPlan> FindPlan(const IntervalModel& model, const Objective& objective,
                                      ControlMethod method, const IterationOptions& options,
                                      Budget& budget) {
  if (!budget.Hold(options.held_bytes)) {
    IntervalPlan plan = UnsolvedPlan(objective, ModelBackup::FirstDecisions(model));
    plan.stop_reason = *budget.reason();
    return plan;
  }
  ModelBackup backup(model, objective, method, budget);
  if (GoesByComponents(model, objective)) return SolveByComponents(backup, options, budget);
  IntervalPlan plan = IterateValues(objective, backup, options, budget);
  if (objective.horizon || plan.stop_reason != StopReason::kResolutionLimit ||
      !budget.Hold(options.held_bytes + BytesByComponents(model.rows))) {
    return plan;
  }
  FETTLE_ASSIGN_OR_RETURN(IntervalPlan finer, SolveByComponents(backup, options, budget));
  const auto width = [&](const IntervalPlan& of) { return of.stages[0].At(model.start).width(); };
  finer.backups = plan.backups += finer.backups;
  return width(finer) < width(plan) ? std::move(finer) : std::move(plan);
}

}  // namespace

absl::Status ValidateSolve(const IntervalModel& model, const IntervalSolveOptions& options) {
  FETTLE_RETURN_IF_ERROR(options.Validate());
  FETTLE_RETURN_IF_ERROR(MethodOf(model, options.method).status());
  return MakeObjective(model, options.property, options.optimistic).status();
}

absl::StatusOr<IntervalSolution> Solve(std::shared_ptr<const IntervalModel> model,
                                       const IntervalSolveOptions& options, std::stop_token stop,
                                       const OnProgress& on_progress) {
  FETTLE_RETURN_IF_ERROR(options.Validate());
  Budget budget(options.limits, std::move(stop));
  FETTLE_ASSIGN_OR_RETURN(const ControlMethod method, MethodOf(*model, options.method));
  FETTLE_ASSIGN_OR_RETURN(Objective objective,
                          MakeObjective(*model, options.property, options.optimistic));
  const IterationOptions iteration = {options.gap.value_or(kDefaultGap),
                                      Footprint(*model, objective),
                                      Reporter(objective, budget, on_progress)};
  FETTLE_ASSIGN_OR_RETURN(IntervalPlan plan,
                          FindPlan(*model, objective, method, iteration, budget));

  IntervalSolution solution = {
      .stop_reason = plan.stop_reason, .backups = plan.backups, .warnings = objective.warnings};
  const StateIndex start = model->start;
  solution.policy =
      std::make_shared<IntervalPolicy>(std::move(model), std::move(objective), std::move(plan));
  const Advice advice = solution.policy->Advise(start, 0);
  solution.value = advice.value;
  solution.lower = advice.lower;
  solution.upper = advice.upper;
  solution.seconds = budget.elapsed_seconds();
  return solution;
}

}  // namespace fettle
