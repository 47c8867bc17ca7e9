#include "core/discrete/solver/ruled_solve.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/belief_cache.h"
#include "core/discrete/filter.h"
#include "core/discrete/simulate.h"
#include "core/discrete/solver/ruled_policy.h"
#include "core/rules/price_search.h"

namespace fettle {
namespace {

// Past this its rows could no longer be numbered by an int.
constexpr double kMaxPlainModelBytes = 8e9;

constexpr std::size_t kCacheBytes = 4'000'000;
constexpr std::int64_t kFirstEpisodes = 1'000;

// A price needs no finer plans than this, since the value is measured.
constexpr double kPricedGap = 3e-3;

double AsCost(const DiscreteModel& model, double value) {
  return model.in_rewards ? 0 - value : value;
}

double Stake(const DiscreteModel& model) {
  const int state = model.start.front().index;
  double dearest = 0;
  for (const DiscreteAction& action : model.actions)
    dearest = std::max(dearest, std::abs(action.costs[state] - model.state_costs[state]));
  return StakeOf(dearest, model.discount, model.horizon);
}

// Gains and losses may cancel, so the mean is taken to be at least what the cap is worth in a step.
bool IsSharp(const DiscreteModel& model, const Simulation& measured) {
  return IsPrecise(std::max(std::abs(measured.mean), Stake(model)), measured.standard_error);
}

std::optional<double> ShareOverCap(const DiscretePolicy& policy, std::uint64_t seed,
                                   Budget& budget) {
  const DiscreteModel& model = policy.model();
  return SurveyCap(model.discount, model.horizon, seed, budget, [&] {
    return [&, cache = std::make_shared<BeliefCache>(policy, kCacheBytes)](int steps,
                                                                           Random& random) {
      int over = 0;
      const BeliefCache::Node* node = &cache->Start(random);
      for (int step = 1; !budget.Spent(); ++step, node = &cache->Next(*node, random)) {
        over +=
            static_cast<int>(FailedChance(model, node->predicted) > model.rules.max_failure_chance);
        if (step == steps) break;
      }
      return over;
    };
  });
}

std::optional<Simulation> Measure(const DiscretePolicy& policy, const SolveOptions& options,
                                  Effort effort, const std::stop_token& stop) {
  const Stopwatch watch;
  const bool compares = effort == Effort::kToCompare;
  std::optional<Simulation> measured;
  for (SimulateOptions run = {kFirstEpisodes, compares ? options.seed : ~options.seed,
                              options.limits};
       ; run.episodes *= 4) {
    run.limits.seconds = options.limits.seconds - watch.seconds();
    const absl::StatusOr<Simulation> simulation = Simulate(policy, run, stop, nullptr);
    if (!simulation.ok() || (measured && simulation->episodes < measured->episodes))
      return measured;
    measured = *simulation;
    if (compares || IsSharp(policy.model(), *measured)) return measured;
  }
}

// What the policy's own values come to at the start.
double Claim(const DiscretePolicy& policy) {
  const DiscreteModel& model = policy.model();
  double claim = 0;
  for (const DiscreteOutcome& seen : OutcomesOf(model, model.start, std::nullopt)) {
    const absl::StatusOr<DiscreteAdvice> advice =
        policy.Query({Conditioned(model, model.start, {.observed = seen.observed})});
    if (advice.ok()) claim += seen.chance * AsCost(model, advice->options.front().value);
  }
  return claim;
}

absl::StatusOr<DiscreteSolution> SolveUnderCap(const std::shared_ptr<const DiscreteModel>& model,
                                               const SolveOptions& options,
                                               const std::stop_token& stop,
                                               const OnProgress& on_progress) {
  double floor = 0;  // Proven without the cap, and so with it.
  const auto solve = [&](double price, SolveOptions own) {
    own.gap = options.gap.value_or(kPricedGap);
    absl::StatusOr<DiscreteSolution> solution =
        SolvePlain(PlainModel(*model, price), Atoms::kAsDeclared, own, stop, nullptr);
    if (solution.ok() && price == 0) floor = model->in_rewards ? solution->upper : solution->lower;
    return solution;
  };
  const auto judge = [&](double price, SolveOptions own, Effort effort,
                         DiscreteSolution& solution) {
    const Stopwatch watch;
    const auto unshifted = NewRuledPolicy(model, solution.policy, {price});
    const double claim = Claim(*unshifted);
    solution.check = Measure(*unshifted, own, effort, stop);
    CapTrial trial = {.cost = solution.check ? AsCost(*model, solution.check->mean) : claim,
                      .priced_cost = AsCost(*model, solution.value)};
    own.limits.seconds -= watch.seconds();
    Budget budget(own.limits, stop);
    if (effort == Effort::kToCompare)
      trial.over_cap = ShareOverCap(*unshifted, options.seed, budget);

    solution.policy = NewRuledPolicy(model, solution.policy, {price, claim, claim - trial.cost});
    solution.value = AsCost(*model, trial.cost);
    solution.value_checked = solution.check && IsSharp(*model, *solution.check);
    const double unproven = std::numeric_limits<double>::infinity();
    solution.lower = model->in_rewards ? -unproven : floor;
    solution.upper = model->in_rewards ? floor : unproven;
    return trial;
  };
  return SolveByPrices<DiscreteSolution>(model->rules, Stake(*model), options, stop, on_progress,
                                         solve, judge);
}

}  // namespace

absl::StatusOr<DiscreteSolution> SolveUnderRules(const std::shared_ptr<const DiscreteModel>& model,
                                                 const SolveOptions& options,
                                                 const std::stop_token& stop,
                                                 const OnProgress& on_progress) {
  const double bytes = PlainModelBytes(*model);
  if (bytes > std::min(static_cast<double>(options.limits.memory_bytes), kMaxPlainModelBytes)) {
    return absl::ResourceExhaustedError(fmt::format(
        "with its rules the model needs {:.3g} MB, which is past the memory limit", 1e-6 * bytes));
  }
  if (model->rules.max_failure_chance) return SolveUnderCap(model, options, stop, on_progress);
  FETTLE_ASSIGN_OR_RETURN(
      DiscreteSolution solution,
      SolvePlain(PlainModel(*model, 0), Atoms::kAsDeclared, options, stop, on_progress));
  solution.policy = NewRuledPolicy(model, solution.policy, {});
  return solution;
}

}  // namespace fettle
