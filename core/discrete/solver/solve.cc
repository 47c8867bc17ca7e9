#include "core/discrete/solver/solve.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/solver/alpha_policy.h"
#include "core/discrete/solver/informed_bound.h"
#include "core/discrete/solver/race.h"
#include "core/discrete/solver/ruled_solve.h"

namespace fettle {
namespace {

constexpr double kDefaultGap = 1e-3;

// Of the time left: the most for each first bound, and what is kept for the end.
constexpr double kFirstBoundShare = 0.3;
constexpr double kReserve = 0.02;

absl::Status HoldToStart(std::size_t bytes, Budget& budget) {
  if (budget.Hold(bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(fmt::format(
      "the solve needs {:.3g} MB to start, which is past the memory limit", 1e-6 * bytes));
}

void AllowShare(double share, Budget& budget) {
  budget.ReleaseReserve();
  budget.StopWithin(share * budget.seconds_left());
}

void ReadBounds(const PartedModel& model, const Race& race, DiscreteSolution& solution) {
  std::tie(solution.lower, solution.upper) = model.BoundsInOwnTerms(race.least(), race.most());
  solution.value = model.source->in_rewards ? solution.lower : solution.upper;
  solution.backups = race.backups();
}

// Why no further round is worth making, if none is.
std::optional<StopReason> Finished(const PartedModel& model, const Race& race, double gap) {
  const double width = race.most() - race.least();
  const double rounding = model.RoundingError(race.most()) + model.RoundingError(race.least());
  if (width + rounding <= gap * std::abs(race.most()) || width <= model.closed_gap)
    return StopReason::kConverged;
  if (width > rounding && !race.stuck()) return std::nullopt;
  const double largest = std::max(-model.least_cost, model.greatest_cost);
  return width <= PartedModel::kClosedGap * largest ? StopReason::kConverged
                                                    : StopReason::kResolutionLimit;
}

}  // namespace

absl::Status ValidateSolve(const DiscreteModel& /*model*/, const SolveOptions& options) {
  FETTLE_RETURN_IF_ERROR(options.Validate());
  if (options.method.empty()) return absl::OkStatus();
  return FieldError("method", "a discrete POMDP has only one method; leave this out");
}

absl::StatusOr<DiscreteSolution> Solve(std::shared_ptr<const DiscreteModel> model,
                                       const SolveOptions& options, std::stop_token stop,
                                       const OnProgress& on_progress) {
  FETTLE_RETURN_IF_ERROR(ValidateSolve(*model, options));
  if (model->rules.any()) return SolveUnderRules(model, options, stop, on_progress);
  return SolvePlain(std::move(model), Atoms::kFinest, options, std::move(stop), on_progress);
}

absl::StatusOr<DiscreteSolution> SolvePlain(std::shared_ptr<const DiscreteModel> model, Atoms atoms,
                                            const SolveOptions& options, std::stop_token stop,
                                            const OnProgress& on_progress) {
  Budget budget(options.limits, std::move(stop));
  FETTLE_RETURN_IF_ERROR(HoldToStart(PartedBytes(*model), budget));
  FETTLE_ASSIGN_OR_RETURN(Partition partition, FindPartition(*model, atoms));
  const auto parted = MakePartedModel(std::move(model), std::move(partition));
  FETTLE_RETURN_IF_ERROR(HoldToStart(
      parted->bytes() + BeliefGraph::InitialBytes(*parted) + BlindPlansBytes(*parted), budget));

  AllowShare(kFirstBoundShare, budget);
  CertainCosts if_seen = SolveFullyObserved(*parted, budget);
  InformCosts(*parted, if_seen, budget);
  AllowShare(kFirstBoundShare, budget);
  const double gap = options.gap.value_or(kDefaultGap);
  Stages first_plans = BlindPlans(*parted, if_seen, budget);
  Race race(*parted, std::move(if_seen), std::move(first_plans), gap, options.seed);

  AllowShare(1 - kReserve, budget);
  DiscreteSolution solution;
  for (int round = 0;; ++round) {
    ReadBounds(*parted, race, solution);
    if (on_progress) {
      on_progress({"improving", budget.elapsed_seconds(), solution.value, round, solution.backups,
                   solution.lower, solution.upper});
    }
    if (Finished(*parted, race, gap) || budget.Spent()) break;
    race.RunRound(budget);
  }
  const std::optional<StopReason> limit = budget.reason();
  if (limit) {
    AllowShare(0.5, budget);
    race.Settle(budget);
    ReadBounds(*parted, race, solution);
  }

  solution.stop_reason =
      Finished(*parted, race, gap).value_or(limit.value_or(StopReason::kResolutionLimit));
  solution.resolution = fmt::format("{} alpha-vectors, {} beliefs", race.plans()->alphas(),
                                    race.graph().opened().size());
  const double least = race.least();
  std::shared_ptr<const Stages> plans = race.plans();
  solution.policy = NewAlphaPolicy(parted, std::move(plans), std::move(race).TakeCorners(), least);
  solution.seconds = budget.elapsed_seconds();
  return solution;
}

}  // namespace fettle
