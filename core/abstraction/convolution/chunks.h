// Parallel loops that heed the budget.

#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/base/budget.h"

namespace fettle::abstraction {

// Calls `task(first, last)` on runs of `per_chunk` items. The runs do not depend on the number of
// threads. False if the budget ran out, leaving some undone.
template <typename Task>
bool ForEachChunk(std::size_t count, std::size_t per_chunk, Budget& budget, const Task& task) {
  per_chunk = std::max<std::size_t>(per_chunk, 1);
  budget.ParallelFor(static_cast<int>((count + per_chunk - 1) / per_chunk), [&](int chunk) {
    if (!budget.Spent()) task(chunk * per_chunk, std::min(count, (chunk + 1) * per_chunk));
  });
  return !budget.Spent();
}

// Gives the vector at least this size. Clearing gigabytes takes long, so it goes by steps.
template <typename Item>
bool GrowTo(std::size_t size, std::vector<Item>& items, Budget& budget, Item value = {}) {
  constexpr std::size_t kItemsPerStep = 1 << 16;
  items.reserve(size);
  while (items.size() < size && !budget.Spent()) {
    items.resize(std::min(size, items.size() + kItemsPerStep), value);
  }
  return items.size() >= size;
}

}  // namespace fettle::abstraction
