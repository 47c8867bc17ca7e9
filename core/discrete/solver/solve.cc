#include "core/discrete/solver/solve.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/solver/alpha_policy.h"
#include "core/discrete/solver/optimist.h"
#include "core/pomdp/engine.h"

namespace fettle {
namespace {

constexpr double kDefaultGap = 1e-3;
constexpr double kClosedGap = 1e-12;  // Of the largest cost of one step.

// Of the time limit: the most for the first bounds, and what is kept to carry the last gains home.
constexpr double kFirstBoundsShare = 0.3;
constexpr double kReserve = 0.02;

// Each round's work, as a share of all that its side has done.
constexpr double kFirstWork = 2e6;

// The two bounds, each improved by rounds, with more of the work going to the one that gains more.
class Race {
 public:
  Race(const PartedModel& model, CertainCosts corners, Stages plans, const SolveOptions& options)
      : model_(model),
        gap_(options.gap.value_or(kDefaultGap)),
        engine_(model.points, std::move(plans),
                {.gap = 1e-2,
                 .seed = options.seed,
                 .least_scale = kClosedGap,
                 .usual_alphas = 1 << 30}),
        optimist_(model, std::move(corners)) {
    engine_.options().guide = [this](const Visit& visit) { return optimist_.Guess(visit); };
  }

  std::pair<double, double> bounds() const {
    return model_.BoundsInOwnTerms(std::min(optimist_.value(), engine_.value()), engine_.value());
  }
  double value() const { return model_.source->in_rewards ? bounds().first : bounds().second; }

  bool converged() const {
    const auto [lower, upper] = bounds();
    const double largest = std::max(-model_.least_cost, model_.greatest_cost) * model_.cost_unit;
    return upper - lower <= std::max(gap_ * std::abs(value()), kClosedGap * largest);
  }

  // Neither bound has moved while the work grew a hundredfold.
  bool stuck() const { return work() > 100 * (work_at_last_gain_ + kFirstWork); }

  void RunRound(Budget& budget) {
    const double gap_before = engine_.value() - optimist_.value();
    const double share =
        std::clamp(plans_.rate() / (plans_.rate() + graph_.rate() + 1e-300), 0.15, 0.75);
    const bool for_plans = engine_.effort().work <= share / (1 - share) * optimist_.work() || idle_;
    const double before = work();
    if (for_plans) {
      ImprovePlans(budget);
    } else {
      RefineGraph(budget);
    }
    const double gain = gap_before - (engine_.value() - optimist_.value());
    (for_plans ? plans_ : graph_).Record(gain, work() - before);
    if (gain > 1e-9 * gap_before) work_at_last_gain_ = work();
  }

  void Finish(Budget& budget) {
    if (unfinished_) optimist_.Propagate(budget);
  }

  std::int64_t backups() const { return engine_.effort().backups + optimist_.backups(); }
  PointEngine& engine() { return engine_; }
  const Optimist& optimist() const { return optimist_; }

 private:
  // A side's recent gain for its work.
  struct Yield {
    void Record(double new_gain, double new_work) {
      gain = 0.6 * gain + new_gain;
      work = 0.6 * work + new_work;
    }
    double rate() const { return gain / (1 + work); }

    double gain = 0;
    double work = 0;
  };

  double work() const { return engine_.effort().work + optimist_.work(); }

  void ImprovePlans(Budget& budget) {
    idle_ = false;
    engine_.options().other_bytes = model_.bytes() + optimist_.bytes();
    const PointEngine::Effort before = engine_.effort();
    const double quota = kFirstWork + 0.2 * before.work;
    const double backups = quota * (1.0 + before.backups) / (1 + before.work);
    engine_.ImproveAt(optimist_.BusiestVisits(8 + backups * 0.2), budget);
    engine_.ImproveAt(optimist_.RecentVisits(8 + backups * 0.2), budget);
    do {
      engine_.Improve(1 + engine_.effort().walks / 12, budget);
    } while (engine_.effort().work < before.work + quota && !budget.Spent());

    // The tolerance falls whenever few backups meet it.
    const PointEngine::Effort& after = engine_.effort();
    double& gap = engine_.options().gap;
    gap *= std::clamp((after.gains - before.gains) / (0.2 * (1 + after.backups - before.backups)),
                      0.2, 1.0);
    gap = std::max(std::min(gap, 0.05 * (engine_.value() - optimist_.value()) / engine_.scale()),
                   std::max(gap_ * 0.001, 1e-13));
  }

  void RefineGraph(Budget& budget) {
    idle_ = !optimist_.Refine(engine_.stages(), kFirstWork + 0.15 * optimist_.work(),
                              model_.bytes() + engine_.bytes(), budget);
    optimist_.Propagate(budget);
    unfinished_ = budget.Spent();
  }

  const PartedModel& model_;
  double gap_;
  PointEngine engine_;
  Optimist optimist_;
  Yield plans_;
  Yield graph_;
  double work_at_last_gain_ = 0;
  bool idle_ = false;        // The graph has nothing to do until the plans change.
  bool unfinished_ = false;  // Its last round was cut short.
};

absl::Status Hold(std::size_t bytes, Budget& budget) {
  if (budget.Hold(bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(fmt::format(
      "the solve needs {:.3g} MB to start, which is past the memory limit", 1e-6 * bytes));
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
  Budget budget(options.limits, std::move(stop));
  FETTLE_RETURN_IF_ERROR(Hold(PartedBytes(*model), budget));
  FETTLE_ASSIGN_OR_RETURN(const std::shared_ptr<const PartedModel> parted,
                          MakePartedModel(std::move(model)));
  FETTLE_RETURN_IF_ERROR(Hold(
      parted->bytes() + BeliefGraph::InitialBytes(*parted) + BlindPlansBytes(*parted), budget));

  budget.StopWithin(kFirstBoundsShare * budget.seconds_left());
  CertainCosts corners = SolveFullyObserved(*parted, budget);
  budget.ReleaseReserve();
  budget.StopWithin(kFirstBoundsShare * budget.seconds_left());
  Stages plans = BlindPlans(*parted, corners, budget);
  budget.ReleaseReserve();
  budget.StopWithin((1 - kReserve) * budget.seconds_left());

  Race race(*parted, std::move(corners), std::move(plans), options);
  for (int round = 0;; ++round) {
    const auto [lower, upper] = race.bounds();
    if (on_progress)
      on_progress({"improving", budget.elapsed_seconds(), race.value(), round, race.backups(),
                   lower, upper});
    if (race.converged() || race.stuck() || budget.Spent()) break;
    race.RunRound(budget);
  }
  const StopReason limit = budget.reason().value_or(StopReason::kResolutionLimit);
  budget.ReleaseReserve();
  race.Finish(budget);

  const BeliefGraph& graph = race.optimist().graph();
  DiscreteSolution solution = {
      .policy = NewAlphaPolicy(parted, race.engine().Snapshot(), graph.corners(),
                               race.optimist().value()),
      .value = race.value(),
      .stop_reason = race.converged() ? StopReason::kConverged : limit,
      .resolution = fmt::format("{} alpha-vectors, {} beliefs", race.engine().stages().alphas(),
                                graph.size() - graph.corners().corners()),
      .backups = race.backups()};
  std::tie(solution.lower, solution.upper) = race.bounds();
  solution.seconds = budget.elapsed_seconds();
  return solution;
}

}  // namespace fettle
