#include "core/imdp/certify/by_components.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/errors.h"
#include "core/imdp/certify/certifier.h"
#include "core/imdp/certify/classify.h"
#include "core/imdp/certify/collapsed_backup.h"
#include "core/imdp/certify/self_loop.h"

namespace fettle {
namespace {

// The first margin suits runs of about this many steps. A small margin costs constant rows next to
// nothing, but makes a search over controls long.
constexpr double kFirstRunLength = 1e5;
constexpr double kFirstControlledRunLength = 100;

// Below this share of a value, a margin is lost in the rounding of the backup.
constexpr double kLeastMargin = std::numeric_limits<double>::epsilon();

Enclosure FiniteRange(const Task& task) {
  return {std::max(task.range.lower, -kHuge), std::min(task.range.upper, kHuge)};
}

void RestoreInfinities(std::vector<double>& values) {
  for (double& value : values) {
    if (IsHuge(value)) value = std::copysign(std::numeric_limits<double>::infinity(), value);
  }
}

class ComponentSolver {
 public:
  ComponentSolver(const Game& game, ModelBackup& backup, ComponentFinder& finder,
                  const IterationOptions& options, Budget& budget)
      : game_(game),
        task_(game.objective),
        backup_(backup),
        finder_(finder),
        options_(options),
        budget_(budget),
        range_(FiniteRange(task_)),
        certifier_(game.rows().state_count(), range_, task_.discount, budget) {}

  // How long runs are, and so how small the margin must be, shows only in the bounds. A pass that
  // leaves them too far apart is followed by one with less.
  IntervalPlan Run(Verdict verdict) {
    const PlanStage decided = DecidedStage(verdict);
    const Components components = finder_.Strong(
        verdict.open, [&](StateIndex state) { return game_.rows().SuccessorsOf(state); });
    const bool controlled = !game_.model.controlled.empty();
    double share = options_.gap / (controlled ? kFirstControlledRunLength : kFirstRunLength);
    PlanStage best = Pass(components, decided, nullptr, share);
    for (double excess = Excess(best, verdict.open);
         excess > 1 && share > kLeastMargin && !budget_.Spent();) {
      share *= std::max(1e-3, 0.2 / excess);
      PlanStage next = Pass(components, decided, &best, share);
      const double next_excess = Excess(next, verdict.open);
      if (!(next_excess < excess)) break;
      best = std::move(next);
      excess = next_excess;
    }

    const bool met = Excess(best, std::span(&task_.start, 1)) <= 1;
    IntervalPlan plan = {.natures_values = game_.planner_leaves ? best.upper : best.lower,
                         .natures_tie_breaks = std::move(verdict.natures_tie_breaks),
                         .stop_reason = budget_.reason().value_or(
                             met ? StopReason::kConverged : StopReason::kResolutionLimit),
                         .backups = backups()};
    RestoreInfinities(best.lower);
    RestoreInfinities(best.upper);
    plan.stages.push_back(std::move(best));
    return plan;
  }

 private:
  PlanStage DecidedStage(const Verdict& verdict) {
    for (StateIndex state = 0; state < verdict.rows.size(); ++state) {
      backup_.Decide(state, verdict.rows[state]);
    }
    PlanStage stage = {backup_.decisions(), verdict.values, verdict.values};
    for (const StateIndex state : verdict.open) {
      stage.lower[state] = range_.lower;
      stage.upper[state] = range_.upper;
    }
    return stage;
  }

  // The margin of a step is `share` of the value, or of the least value whose gap is relative.
  PlanStage Pass(const Components& components, PlanStage stage, const PlanStage* last,
                 double share) {
    const Tolerance margin = {share * task_.AllowedWidth(0, options_.gap) / options_.gap, share};
    // For a chance, the leaver's best; for a total, which may have no best, nothing.
    const std::vector<double> hopes(last == nullptr ? stage.upper.size() : 0,
                                    game_.objective.goal_cost);
    for (int index = 0; index < components.count(); ++index) {
      constexpr int kComponentsBetweenPolls = 16;
      if (index % kComponentsBetweenPolls == 0 && budget_.Spent()) break;
      const std::span<const StateIndex> states = components[index];
      if (states.size() == 1 && SolveAlone(states[0], margin, stage)) continue;
      options_.on_bounds((last == nullptr ? stage : *last).At(task_.start), backups());
      CertifyBoth(states, last == nullptr ? hopes : LeaversBounds(*last), margin, stage);
      if (budget_.reason()) break;
    }
    return stage;
  }

  // Most components are single states, which seldom need iterating.
  bool SolveAlone(StateIndex state, const Tolerance& margin, PlanStage& stage) {
    Enclosure from_lower{};
    Enclosure from_upper{};
    if (std::ranges::count(game_.rows().SuccessorsOf(state), state) == 0) {
      backup_.Apply(std::span(&state, 1), stage.lower.data(), {margin.absolute}, &from_lower);
      backup_.Apply(std::span(&state, 1), stage.upper.data(), {margin.absolute}, &from_upper);
    } else {
      const auto lower = SolveSelfLoop(game_, state, stage.lower.data(), margin);
      const auto upper = lower ? SolveSelfLoop(game_, state, stage.upper.data(), margin) : lower;
      if (!upper) return false;
      from_lower = lower->bounds;
      from_upper = upper->bounds;
      backup_.Decide(state, upper->row);
    }
    stage.lower[state] = std::clamp(from_lower.lower, range_.lower, range_.upper);
    stage.upper[state] = std::clamp(from_upper.upper, range_.lower, range_.upper);
    stage.decisions.Copy(state, backup_.decisions());
    single_backups_ += 2;
    return true;
  }

  void CertifyBoth(std::span<const StateIndex> states, std::span<const double> guesses,
                   const Tolerance& margin, PlanStage& stage) {
    const auto [leaver, stayer] = game_.planner_leaves ? std::pair(Side::kUpper, Side::kLower)
                                                       : std::pair(Side::kLower, Side::kUpper);
    certifier_.Certify(leaver, states, backup_, guesses, margin, stage);
    if (budget_.reason()) return;
    CollapsedBackup collapsed(game_, backup_, states, LeaversBounds(stage).data(), finder_);
    certifier_.Certify(stayer, states, collapsed, LeaversBounds(stage), margin, stage);
  }

  const std::vector<double>& LeaversBounds(const PlanStage& stage) const {
    return game_.planner_leaves ? stage.upper : stage.lower;
  }

  // How many times too wide the bounds are, at worst. No state need be more exact than the start.
  double Excess(const PlanStage& stage, std::span<const StateIndex> states) const {
    const auto size = [&](StateIndex state) {
      const double least = LeastSize(stage.At(state));
      return IsHuge(least) ? 0 : least;
    };
    const double least_size = size(task_.start);
    double excess = 0;
    for (const StateIndex state : states) {
      const double allowed = task_.AllowedWidth(std::max(size(state), least_size), options_.gap);
      excess = std::max(excess, stage.At(state).width() / allowed);
    }
    return excess;
  }

  std::int64_t backups() const { return certifier_.backups() + single_backups_; }

  const Game& game_;
  const Task& task_;
  ModelBackup& backup_;
  ComponentFinder& finder_;
  const IterationOptions& options_;
  Budget& budget_;
  const Enclosure range_;
  Certifier certifier_;
  std::int64_t single_backups_ = 0;
};

}  // namespace

std::size_t BytesByComponents(const RowTable& rows) {
  constexpr std::size_t kBytesPerState = 200;
  return rows.state_count() * kBytesPerState + rows.row_count() * sizeof(double) +
         2 * rows.successors.size() * sizeof(StateIndex);
}

absl::StatusOr<IntervalPlan> SolveByComponents(ModelBackup& backup, const IterationOptions& options,
                                               Budget& budget) {
  Game game = {backup.model(), backup.objective(), backup.objective().row_costs};
  for (RowIndex row = 0; row < game.rows().row_count(); ++row) {
    game.row_costs[row] = backup.UseCheapestControl(row);
  }
  Attractor attractor(game.rows(), budget);
  ComponentFinder finder(game.rows(), attractor);
  absl::StatusOr<Verdict> verdict = Classify(game, attractor, finder);
  if (budget.Spent()) {
    IntervalPlan plan = UnsolvedPlan(game.objective, backup.decisions());
    plan.stop_reason = *budget.reason();
    return plan;
  }
  FETTLE_RETURN_IF_ERROR(verdict.status());
  return ComponentSolver(game, backup, finder, options, budget).Run(*std::move(verdict));
}

}  // namespace fettle
