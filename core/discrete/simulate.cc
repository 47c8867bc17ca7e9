#include "core/discrete/simulate.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/episode_batch.h"
#include "core/base/errors.h"
#include "core/base/tally.h"
#include "core/discrete/belief_cache.h"

namespace fettle {
namespace {

constexpr int kEpisodesPerReport = 512;
constexpr int kEpisodesPerTask = 8;
constexpr std::size_t kMostCacheBytes = 64'000'000;

// Below this weight, the discount becomes a chance of going on. That ends an episode with no bias.
constexpr double kLeastWeight = 1e-3;

// Lends each task a cache that earlier tasks have filled. Thread-safe.
class CachePool {
 public:
  CachePool(const DiscretePolicy& policy, std::size_t bytes_each)
      : policy_(policy), bytes_each_(bytes_each) {}

  std::shared_ptr<BeliefCache> Borrow() {
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) free_.push_back(&caches_.emplace_back(policy_, bytes_each_));
    BeliefCache* const cache = free_.back();
    free_.pop_back();
    return {cache, [this](BeliefCache* returned) {
              const std::scoped_lock relock(mutex_);
              free_.push_back(returned);
            }};
  }

 private:
  const DiscretePolicy& policy_;
  std::size_t bytes_each_;
  std::mutex mutex_;
  std::deque<BeliefCache> caches_;
  std::vector<BeliefCache*> free_;
};

// Each step pays its expected cost under the belief, which has the mean of the true state's cost
// and far less spread. Nothing, if the budget ran out.
std::optional<double> RunEpisode(const DiscreteModel& model, BeliefCache& cache, Random random,
                                 Budget& budget) {
  double total = 0;
  double weight = 1;
  for (const BeliefCache::Node* node = &cache.Start(random); !budget.Spent();
       node = &cache.Next(*node, random)) {
    if (node->absorbing) return total + weight * node->cost / (1 - model.discount);
    total += weight * node->cost;
    if (node->belief.step + 1 == model.horizon) return total;
    if (model.horizon || weight > kLeastWeight) {
      weight *= model.discount;
    } else if (random.Uniform() > model.discount) {
      return total;
    }
  }
  return std::nullopt;
}

// The caches only save time, so they make do with whatever memory is free.
std::size_t HoldCaches(const Limits& limits, Budget& budget) {
  const int threads = (limits.pool != nullptr ? *limits.pool : WorkerPool::Default()).threads();
  std::size_t bytes = kMostCacheBytes;
  for (; bytes > 0 && !budget.Hold(bytes * threads); bytes /= 2) budget.ReleaseReserve();
  return bytes;
}

}  // namespace

absl::StatusOr<Simulation> Simulate(const DiscretePolicy& policy, const SimulateOptions& options,
                                    std::stop_token stop,
                                    const std::function<void(const Simulation&)>& on_progress) {
  FETTLE_RETURN_IF_ERROR(options.Validate());
  const DiscreteModel& model = policy.model();
  Budget budget(options.limits, std::move(stop));
  CachePool caches(policy, HoldCaches(options.limits, budget));
  const auto new_runner = [&] {
    return [&, cache = caches.Borrow()](std::int64_t episode) {
      return RunEpisode(model, *cache, Random(options.seed, episode), budget);
    };
  };
  Tally total;
  Simulation simulation;
  while (total.count() < options.episodes && !budget.Spent()) {
    const auto count = std::min<std::int64_t>(kEpisodesPerReport, options.episodes - total.count());
    for (const double cost : RunEpisodes<double>(total.count(), static_cast<int>(count),
                                                 kEpisodesPerTask, budget, new_runner)) {
      total.Add(model.in_rewards ? -cost : cost);
    }
    simulation = {total.mean(), total.standard_error(), total.count()};
    if (on_progress && total.count() >= 2) on_progress(simulation);
  }
  return Conclude(simulation, options, budget);
}

}  // namespace fettle
