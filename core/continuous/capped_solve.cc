#include "core/continuous/capped_solve.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/errors.h"
#include "core/continuous/capped_policy.h"
#include "core/continuous/check.h"
#include "core/continuous/episode.h"
#include "core/continuous/filter.h"
#include "core/rules/price_search.h"

namespace fettle {
namespace {

double Stake(const ContinuousModel& model) {
  const Vector start = Moments(model.initial).mean;
  double dearest = 0;
  for (const Action& action : model.actions)
    dearest = std::max(dearest, std::abs(action.cost(start)));
  return StakeOf(dearest, model.discount, model.horizon);
}

// No error matters that is small beside what the cap is worth in a step.
bool IsSharp(const ContinuousModel& model, const Measurement& measured) {
  const double size =
      std::max({std::abs(measured.cost), kGrossShare * measured.gross_cost, Stake(model) / 10});
  return measured.episodes > 0 && IsPrecise(size, measured.standard_error);
}

std::optional<double> ShareOverCap(const ContinuousPolicy& policy, std::uint64_t seed,
                                   Budget& budget) {
  const ContinuousModel& model = policy.model();
  return SurveyCap(model.discount, model.horizon, seed, budget, [&] {
    return [&, pilot = std::shared_ptr<Pilot>(policy.NewPilot())](int steps, Random& random) {
      Episode episode(model, model.InitialBelief(), random);
      int over = 0;
      for (int step = 0; step < steps && !budget.Spent(); ++step) {
        const Choice choice = pilot->Choose(episode.belief());
        over += static_cast<int>(FailureChance(model, episode.belief().mixture, choice.action) >
                                 model.rules.max_failure_chance);
        episode.Step(choice.action, choice.inspection, random);
      }
      return over;
    };
  });
}

}  // namespace

absl::StatusOr<ContinuousSolution> SolveUnderCap(
    const std::shared_ptr<const ContinuousModel>& model, const SolveOptions& options,
    const std::stop_token& stop, const OnProgress& on_progress) {
  const auto solve = [&](double price, const SolveOptions& own) {
    return Solve(PricedModel(*model, price), own, stop, nullptr);
  };
  const auto judge = [&](double price, const SolveOptions& own, Effort effort,
                         ContinuousSolution& solution) {
    const bool compares = effort == Effort::kToCompare;
    Budget budget(own.limits, stop);
    const CappedPolicy unshifted(model, solution.policy, {price});
    const double claim = unshifted.NewPilot()->Choose(model->InitialBelief()).value;
    const Measurement measured =
        Measure(unshifted, compares ? options.seed : ~options.seed, budget,
                [&](const Measurement& so_far) { return compares || IsSharp(*model, so_far); });
    CapTrial trial = {.cost = measured.episodes > 0 ? measured.cost : claim,
                      .priced_cost = model->InOwnTerms(solution.value)};
    if (compares) trial.over_cap = ShareOverCap(unshifted, options.seed, budget);

    solution.policy = std::make_shared<CappedPolicy>(model, solution.policy,
                                                     CapTerms{price, claim, claim - trial.cost});
    solution.value = model->InOwnTerms(trial.cost);
    solution.value_checked = IsSharp(*model, measured);
    solution.check.reset();
    if (measured.episodes > 0) {
      solution.check = {solution.value, measured.standard_error, measured.episodes,
                        measured.out_of_range};
    }
    return trial;
  };
  return SolveByPrices<ContinuousSolution>(model->rules, Stake(*model), options, stop, on_progress,
                                           solve, judge);
}

}  // namespace fettle
