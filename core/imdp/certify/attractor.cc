#include "core/imdp/certify/attractor.h"

#include <algorithm>
#include <deque>
#include <numeric>

namespace fettle {

// In a well-linked model a few plain passes settle everything, and spare finding the predecessors.
void Attractor::Grow(std::vector<StateIndex>& candidates,
                     const std::function<bool(StateIndex)>& try_join) {
  while (true) {
    const std::size_t joined = std::erase_if(
        candidates, [&](StateIndex state) { return !Spent(state) && try_join(state); });
    if (joined == 0) return;
    if (4 * joined < candidates.size()) break;
  }
  GrowFromQueue(candidates, try_join);
}

void Attractor::GrowFromQueue(std::vector<StateIndex>& candidates,
                              const std::function<bool(StateIndex)>& try_join) {
  if (marks_.empty()) FindPredecessors();
  for (const StateIndex state : candidates) marks_[state] = Mark::kQueued;
  for (std::deque queue(candidates.rbegin(), candidates.rend()); !queue.empty();
       queue.pop_front()) {
    const StateIndex state = queue.front();
    if (Spent(state)) break;
    marks_[state] = try_join(state) ? Mark::kNone : Mark::kWaiting;
    if (marks_[state] == Mark::kWaiting) continue;
    for (int i = first_predecessor_[state]; i < first_predecessor_[state + 1]; ++i) {
      if (marks_[predecessors_[i]] != Mark::kWaiting) continue;
      marks_[predecessors_[i]] = Mark::kQueued;
      queue.push_back(predecessors_[i]);
    }
  }
  std::erase_if(candidates, [&](StateIndex state) { return marks_[state] == Mark::kNone; });
  for (const StateIndex state : candidates) marks_[state] = Mark::kNone;
}

void Attractor::FindPredecessors() {
  marks_.resize(rows_.state_count(), Mark::kNone);
  first_predecessor_.resize(rows_.state_count() + 1);
  for (const StateIndex successor : rows_.successors) ++first_predecessor_[successor];
  std::partial_sum(first_predecessor_.begin(), first_predecessor_.end(),
                   first_predecessor_.begin());
  predecessors_.resize(rows_.successors.size());
  for (StateIndex state = 0; state < rows_.state_count() && !Spent(state); ++state) {
    for (const StateIndex successor : rows_.SuccessorsOf(state)) {
      predecessors_[--first_predecessor_[successor]] = state;
    }
  }
}

bool Attractor::Spent(StateIndex visited) {
  constexpr std::size_t kWorkBetweenPolls = 20'000;
  unpolled_work_ += rows_.SuccessorsOf(visited).size();
  if (unpolled_work_ < kWorkBetweenPolls) return false;
  if (budget_.Spent()) return true;
  unpolled_work_ = 0;
  return false;
}

}  // namespace fettle
