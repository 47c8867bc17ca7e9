#include "core/continuous/check.h"

#include <algorithm>
#include <cmath>

#include "core/base/episode_batch.h"
#include "core/base/horizon.h"
#include "core/base/tally.h"
#include "core/continuous/guided_episode.h"

namespace fettle {
namespace {

// The residuals are heavy-tailed, so a standard error from fewer steps than this is not trusted.
constexpr double kFirstBatchSteps = 24'000;
constexpr int kMinBatch = 128;
constexpr int kMaxBatch = 16'384;
constexpr int kEpisodesPerTask = 8;

}  // namespace

Measurement Measure(const ContinuousPolicy& policy, std::uint64_t seed, Budget& budget,
                    const std::function<bool(const Measurement&)>& enough) {
  const ContinuousModel& model = policy.model();
  const auto new_runner = [&] {
    return [&, pilot = policy.NewPilot()](std::int64_t episode) {
      return RunGuidedEpisode(model, *pilot, seed, episode, budget);
    };
  };
  const double length = EffectiveHorizon(model.discount, model.horizon);
  const int first_batch = std::clamp(static_cast<int>(kFirstBatchSteps / length), kMinBatch, 4096);

  Tally cost;
  Tally gross_cost;
  double steps = 0;
  double steps_out_of_range = 0;
  Measurement measured = {.standard_error = cost.standard_error()};
  do {
    const auto count = cost.count() == 0
                           ? first_batch
                           : std::clamp<std::int64_t>(cost.count() / 3, kMinBatch, kMaxBatch);
    for (const EpisodeTotals& sample : RunEpisodes<EpisodeTotals>(
             cost.count(), static_cast<int>(count), kEpisodesPerTask, budget, new_runner)) {
      if (cost.count() == 0) measured.visited = sample.visited;
      cost.Add(sample.cost);
      gross_cost.Add(sample.gross_cost);
      steps += sample.steps;
      steps_out_of_range += sample.steps_out_of_range;
      Include(sample.visited.min, measured.visited);
      Include(sample.visited.max, measured.visited);
    }
    // Too few episodes to trust are as good as none.
    if (cost.count() < first_batch) break;
    measured = {cost.mean(),       cost.standard_error(),      cost.count(),
                gross_cost.mean(), steps_out_of_range / steps, measured.visited};
  } while (std::isfinite(measured.standard_error) && !enough(measured) && !budget.Spent());
  return measured;
}

}  // namespace fettle
