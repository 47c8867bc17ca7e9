// Effort is counted, not timed, so that results never depend on the clock. The unit is one
// multiplication inside a vector loop, of which a core does 10 to 20 billion a second.

#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/budget.h"

namespace fettle {

inline constexpr double kScalarWork = 32;     // A step of a loop that is not vectorised.
inline constexpr double kTaskWork = 250'000;  // Enough to be worth handing to another thread.

// Calls `task` for each of `count` items, which together take about `work`, on as many threads as
// that is worth. Once the budget is spent, the rest may be left out.
template <typename Task>
void ForEach(int count, double work, Budget& budget, const Task& task) {
  const int runs = static_cast<int>(std::min<double>(1 + work / kTaskWork, count));
  budget.ParallelFor(runs, [&](int run) {
    if (budget.Spent()) return;
    const auto first_of = [&](std::int64_t k) { return static_cast<int>(k * count / runs); };
    for (int i = first_of(run); i < first_of(run + 1); ++i) task(i);
  });
}

}  // namespace fettle
