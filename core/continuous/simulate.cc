#include "core/continuous/simulate.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/episode_batch.h"
#include "core/base/errors.h"
#include "core/base/tally.h"
#include "core/continuous/episode.h"
#include "core/continuous/guided_episode.h"

namespace fettle {
namespace {

constexpr int kEpisodesPerReport = 512;
constexpr int kEpisodesPerTask = 8;

// An endless episode is cut once what is left weighs this little beside the whole: half the bias
// that the manual allows, since "what is left" is the policy's estimate.
constexpr double kNegligibleRest = 5e-4;
constexpr double kNegligibleDiscount = 1e-12;

std::optional<EpisodeTotals> RunPlainEpisode(const ContinuousModel& model, Pilot& pilot,
                                             Random random, Budget& budget) {
  Episode episode(model, model.InitialBelief(), random);
  EpisodeTotals totals;
  double first_value = 0;
  for (double weight = 1; !episode.ended() && weight > kNegligibleDiscount;
       weight *= model.discount) {
    if (budget.Spent()) return std::nullopt;
    const Choice choice = pilot.Choose(episode.belief());
    if (episode.belief().step == 0) first_value = std::abs(choice.value);
    if (!model.horizon && weight <= kNegligibleRest &&
        weight * std::abs(choice.value) <= kNegligibleRest * first_value) {
      break;
    }
    totals.cost += weight * (model.RunningCost(episode.state(), choice.action, choice.inspection) +
                             model.FailureCost(episode.state()));
    totals.steps += weight;
    totals.steps_out_of_range += episode.in_range() ? 0 : weight;
    episode.Step(choice.action, choice.inspection, random);
  }
  return totals;
}

}  // namespace

absl::StatusOr<Simulation> Simulate(const ContinuousPolicy& policy, const SimulateOptions& options,
                                    std::stop_token stop,
                                    const std::function<void(const Simulation&)>& on_progress) {
  FETTLE_RETURN_IF_ERROR(options.Validate());
  const ContinuousModel& model = policy.model();
  Budget budget(options.limits, std::move(stop));
  const bool guided = RisksRuin(model, policy.NewPilot()->Choose(model.InitialBelief()).value);
  const auto new_runner = [&] {
    return [&, pilot = policy.NewPilot()](std::int64_t episode) {
      return guided ? RunGuidedEpisode(model, *pilot, options.seed, episode, budget)
                    : RunPlainEpisode(model, *pilot, Random(options.seed, episode), budget);
    };
  };
  Tally cost;
  EpisodeTotals sum;
  Simulation simulation;
  while (cost.count() < options.episodes && !budget.Spent()) {
    const auto count = std::min<std::int64_t>(kEpisodesPerReport, options.episodes - cost.count());
    for (const EpisodeTotals& totals : RunEpisodes<EpisodeTotals>(
             cost.count(), static_cast<int>(count), kEpisodesPerTask, budget, new_runner)) {
      cost.Add(totals.cost);
      sum.steps += totals.steps;
      sum.steps_out_of_range += totals.steps_out_of_range;
    }
    if (cost.count() < 2) continue;
    if (!std::isfinite(cost.standard_error())) {
      return absl::OutOfRangeError("the simulated state or its cost grew past any finite number");
    }
    simulation = {model.InOwnTerms(cost.mean()), cost.standard_error(), cost.count(),
                  sum.steps_out_of_range / sum.steps};
    if (on_progress) on_progress(simulation);
  }
  return Conclude(simulation, options, budget);
}

}  // namespace fettle
