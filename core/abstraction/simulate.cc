#include "core/abstraction/simulate.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/episode_batch.h"
#include "core/base/errors.h"
#include "core/base/random.h"
#include "core/base/tally.h"

namespace fettle {
namespace {

constexpr int kEpisodesPerReport = 4096;
constexpr int kEpisodesPerTask = 64;
constexpr int kStepsPerCheck = 16;

// An endless episode is cut once the policy's bounds prove that the rest is this share of the
// whole.
constexpr double kNegligibleRest = 1e-4;
constexpr double kNegligibleWeight = 1e-12;

std::optional<double> RunEpisode(const SystemPolicy& policy, SystemState state, Random random,
                                 Budget& budget) {
  const SystemModel& model = policy.model();
  double total = 0;
  double weight = 1;
  double negligible = 0;
  for (std::int64_t step = 0;; ++step, weight *= model.discount) {
    if (step % kStepsPerCheck == 0 && budget.Spent()) return std::nullopt;
    const SystemAdvice advice = policy.Advise(state, model.horizon ? static_cast<int>(step) : 0);
    if (advice.place != Place::kOpen || step == model.horizon) {
      return total + weight * model.FinalCost(advice.place);
    }
    if (step == 0) negligible = kNegligibleRest * std::max({advice.lower, -advice.upper, 0.0});
    const double rest = weight * std::max(-advice.lower, advice.upper);
    if (!model.horizon && (rest <= negligible || weight < kNegligibleWeight)) return total;

    Coordinates point;
    std::ranges::copy(advice.control, std::copy_n(state.begin(), model.size(), point.begin()));
    total += weight * model.cost.expression.Evaluate(point.data());
    for (int i = 0; i < model.size(); ++i) {
      const SystemModel::Variable& variable = model.variables[i];
      state[i] = variable.mean.expression.Evaluate(point.data()) +
                 variable.sd.expression.Evaluate(point.data()) * random.Normal();
    }
  }
}

}  // namespace

absl::StatusOr<Simulation> Simulate(const SystemPolicy& policy, const SystemState& start,
                                    const SimulateOptions& options, std::stop_token stop,
                                    const std::function<void(const Simulation&)>& on_progress) {
  FETTLE_RETURN_IF_ERROR(options.Validate());
  Budget budget(options.limits, std::move(stop));
  const auto run = [&](std::int64_t episode) {
    return RunEpisode(policy, start, Random(options.seed, episode), budget);
  };
  Tally cost;
  Simulation simulation;
  while (cost.count() < options.episodes && !budget.Spent()) {
    const int count = std::min<std::int64_t>(kEpisodesPerReport, options.episodes - cost.count());
    for (const double total :
         RunEpisodes<double>(cost.count(), count, kEpisodesPerTask, budget, [&] { return run; })) {
      cost.Add(total);
    }
    simulation = {policy.model().InOwnTerms(cost.mean()), cost.standard_error(), cost.count()};
    if (on_progress && cost.count() >= 2) on_progress(simulation);
  }
  return Conclude(simulation, options, budget);
}

}  // namespace fettle
