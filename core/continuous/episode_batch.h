// Runs episodes on the worker pool, with results that do not depend on the threads.

#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/budget.h"
#include "core/continuous/policy.h"

namespace fettle {

// The results of `run(pilot, episode)` for `count` episodes from `first` on, in order. `run` gives
// nothing once the budget is spent; the results then end before the first episode that it cut,
// since keeping later ones would favour the short.
template <typename Result, typename Run>
std::vector<Result> RunEpisodes(const ContinuousPolicy& policy, std::int64_t first, int count,
                                Budget& budget, const Run& run) {
  constexpr int kPerTask = 8;
  std::vector<std::optional<Result>> slots(count);
  budget.ParallelFor((count + kPerTask - 1) / kPerTask, [&](int task) {
    if (budget.Spent()) return;
    const std::unique_ptr<Pilot> pilot = policy.NewPilot();
    for (int i = task * kPerTask; i < std::min(count, (task + 1) * kPerTask); ++i) {
      slots[i] = run(*pilot, first + i);
    }
  });
  std::vector<Result> results;
  for (const std::optional<Result>& slot : slots) {
    if (!slot) break;
    results.push_back(*slot);
  }
  return results;
}

}  // namespace fettle
