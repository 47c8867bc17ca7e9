#include "core/imdp/iteration/value_iteration.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/numbers.h"
#include "core/imdp/iteration/accelerator.h"
#include "core/imdp/iteration/region.h"

namespace fettle {
namespace {

// What a sweep did to the values.
struct Change {
  void Merge(const Change& other) {
    span = {std::min(span.lower, other.span.lower), std::max(span.upper, other.span.upper)};
    width = std::max(width, other.width);
  }

  Enclosure span = {kInfinity, -kInfinity};
  double width = 0;  // Of the widest enclosure.
};

class ValueIteration {
 public:
  ValueIteration(const Task& task, Backup& backup, const IterationOptions& options, Budget& budget)
      : task_(task),
        backup_(backup),
        options_(options),
        budget_(budget),
        region_(static_cast<int>(task.ends.size())),
        values_(task.final_costs),
        next_(task.final_costs) {
    region_.Assign(task.OpenStates(), backup);
  }

  // The tolerance of each step follows from the size of the value at the start, which is not known
  // until the end. Where the guess was too large, a second pass knows better.
  IntervalPlan ToHorizon() {
    IntervalPlan plan = StepBack(std::nullopt, 0);
    while (plan.stop_reason == StopReason::kResolutionLimit) {
      const Enclosure bounds = BoundsAtStart(plan);
      IntervalPlan closer = StepBack(std::max(LeastSize(bounds), bounds.width()), plan.bytes());
      const double width = BoundsAtStart(closer).width();
      if (width < bounds.width()) plan = std::move(closer);
      if (!(width < bounds.width() / 2)) break;
    }
    return Finish(std::move(plan));
  }

  IntervalPlan Endless() {
    IntervalPlan plan = UnsolvedPlan(task_, backup_.decisions());
    Accelerator accelerator(region_, budget_);
    const double ahead = WeightAhead(task_.discount, std::nullopt);
    double spread = task_.scale;
    double size = task_.scale;
    while (true) {
      // Early sweeps need not be much more exact than the values that they start from.
      const double tolerance = std::max(Allowed(size) / (4 * (1 + ahead)), spread / 50);
      const std::optional<Change> change = Sweep(tolerance);
      if (!change) break;
      spread = change->span.width();
      const Enclosure offset = {ahead * change->span.lower - change->width,
                                ahead * change->span.upper};
      const Enclosure bounds = Shifted(task_.start, offset);
      size = std::max(-bounds.lower, bounds.upper);
      const bool met = offset.width() <= Allowed(LeastSize(bounds));
      if (met || offset.width() < best_width_) Record(offset, plan.stages[0]);
      options_.on_bounds(BoundsAtStart(plan), region_.backups());
      if (met) plan.stop_reason = StopReason::kConverged;
      if (met || (spread <= 3 * change->width && change->width > tolerance)) break;
      if (accelerator.ShouldJump(spread)) {
        Jump(accelerator);
      } else {
        values_.swap(next_);
      }
    }
    return Finish(std::move(plan));
  }

 private:
  IntervalPlan StepBack(std::optional<double> known_size, std::size_t other_bytes) {
    const int horizon = *task_.horizon;
    const double weight = 1 + WeightAhead(task_.discount, std::max(horizon - 1, 0));
    IntervalPlan plan = UnsolvedPlan(task_, backup_.decisions());
    values_ = task_.final_costs;
    double error = 0;
    for (int done = 0;; ++done) {
      const Enclosure bounds = BoundsAtStart(plan);
      options_.on_bounds(bounds, region_.backups());
      const double allowed = Allowed(LeastSize(bounds));
      // The last steps of a short horizon cost little, and make the answer exact.
      const double width = error + WeightAhead(task_.discount, horizon - done) * plan.drift.width();
      if (done == horizon ? error <= allowed : done < horizon / 2 && width <= allowed) {
        plan.stop_reason = StopReason::kConverged;
      }
      if (done == horizon || plan.stop_reason == StopReason::kConverged) return plan;

      if (!budget_.Hold(options_.held_bytes + other_bytes + plan.bytes() +
                        plan.stages[0].bytes())) {
        return plan;
      }
      const double size = known_size.value_or(std::max(LeastSize(bounds), task_.scale / 4));
      const std::optional<Change> change = Sweep(Allowed(size) / (2 * weight));
      if (!change) return plan;
      error = task_.discount * error + change->width;
      plan.drift = change->span;
      Record({-error, 0}, plan.stages.emplace_back());
      values_.swap(next_);
    }
  }

  // From `values_` to `next_`.
  std::optional<Change> Sweep(double tolerance) {
    backup_.Prepare(values_.data());
    std::optional<Change> change = region_.Sweep<Change>(
        backup_, values_.data(), {.absolute = tolerance}, budget_,
        [&](Change& part, int position, const Enclosure& step) {
          const StateIndex state = region_.states()[position];
          next_[state] = step.upper;
          part.Merge({{step.lower - values_[state], step.upper - values_[state]}, step.width()});
        });
    // Where the run has ended, the value does not change.
    if (change && region_.size() < values_.size()) change->Merge({{0, 0}});
    return change;
  }

  void Jump(Accelerator& accelerator) {
    std::vector<double> targets;
    targets.reserve(region_.size());
    for (const StateIndex state : region_.states()) targets.push_back(next_[state]);
    accelerator.Jump(backup_, {targets, std::vector(targets.size(), 1.0), task_.discount}, values_);
  }

  Enclosure Shifted(StateIndex state, const Enclosure& offset) const {
    if (task_.ends[state]) return {next_[state], next_[state]};
    return {next_[state] + offset.lower, next_[state] + offset.upper};
  }

  void Record(const Enclosure& offset, PlanStage& stage) {
    best_width_ = offset.width();
    stage.decisions = backup_.decisions();
    stage.lower.resize(next_.size());
    stage.upper.resize(next_.size());
    for (StateIndex state = 0; state < next_.size(); ++state) {
      const Enclosure bounds = Shifted(state, offset);
      stage.lower[state] = bounds.lower;
      stage.upper[state] = bounds.upper;
    }
  }

  double Allowed(double size) const { return task_.AllowedWidth(size, options_.gap); }

  Enclosure BoundsAtStart(const IntervalPlan& plan) const {
    return plan.Bounds(task_, task_.start, task_.horizon);
  }

  IntervalPlan Finish(IntervalPlan plan) const {
    if (plan.stop_reason != StopReason::kConverged) {
      const Enclosure bounds = BoundsAtStart(plan);
      const bool met = bounds.width() <= Allowed(LeastSize(bounds));
      plan.stop_reason =
          budget_.reason().value_or(met ? StopReason::kConverged : StopReason::kResolutionLimit);
    }
    plan.backups = region_.backups();
    return plan;
  }

  const Task& task_;
  Backup& backup_;
  const IterationOptions& options_;
  Budget& budget_;
  Region region_;
  std::vector<double> values_;
  std::vector<double> next_;
  double best_width_ = kInfinity;
};

}  // namespace

IntervalPlan IterateValues(const Task& task, Backup& backup, const IterationOptions& options,
                           Budget& budget) {
  ValueIteration iteration(task, backup, options, budget);
  return task.horizon ? iteration.ToHorizon() : iteration.Endless();
}

IntervalPlan UnsolvedPlan(const Task& task, const Decisions& decisions) {
  PlanStage stage = {decisions, task.final_costs, task.final_costs};
  if (!task.horizon) {
    for (const StateIndex state : task.OpenStates()) {
      stage.lower[state] = task.range.lower;
      stage.upper[state] = task.range.upper;
    }
  }
  IntervalPlan plan = {.drift = {-kInfinity, kInfinity},
                       .stop_reason = StopReason::kResolutionLimit};
  plan.stages.push_back(std::move(stage));
  return plan;
}

}  // namespace fettle
