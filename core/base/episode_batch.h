// Runs episodes on the worker pool, with results that do not depend on the threads.

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/budget.h"

namespace fettle {

// The results of `count` episodes from `first` on, in order. Each task of `per_task` episodes calls
// `new_runner()` once, and then the runner with each episode's number. A runner gives nothing once
// the budget is spent; the results then end before the first episode that it cut, since keeping
// later ones would favour the short.
template <typename Result, typename NewRunner>
std::vector<Result> RunEpisodes(std::int64_t first, int count, int per_task, Budget& budget,
                                const NewRunner& new_runner) {
  std::vector<std::optional<Result>> slots(count);
  budget.ParallelFor((count + per_task - 1) / per_task, [&](int task) {
    if (budget.Spent()) return;
    const auto run = new_runner();
    for (int i = task * per_task; i < std::min(count, (task + 1) * per_task); ++i) {
      slots[i] = run(first + i);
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
