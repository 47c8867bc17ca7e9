#include "core/imdp/iteration/region.h"

#include <cstdint>

namespace fettle {
namespace {

// Long enough to be worth waking another thread for, short enough to poll the budget in time.
constexpr std::int64_t kBlockNanoseconds = 100'000;

}  // namespace

void Region::Assign(std::span<const StateIndex> states, const Backup& backup) {
  for (const StateIndex state : states_) positions_[state] = kOutside;
  states_.assign(states.begin(), states.end());
  enclosures_.resize(states.size());
  blocks_.clear();
  std::int64_t work = 0;
  for (int i = 0, first = 0; i < size(); ++i) {
    positions_[states[i]] = i;
    work += backup.Work(states[i]);
    if (work < kBlockNanoseconds && i + 1 < size()) continue;
    blocks_.push_back({block_count(), first, i + 1});
    first = i + 1;
    work = 0;
  }
}

}  // namespace fettle
