// Grows a set of states backwards along the transitions, until no more will join.

#pragma once

#include <functional>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/rows.h"

namespace fettle {

class Attractor {
 public:
  Attractor(const RowTable& rows, Budget& budget) : rows_(rows), budget_(budget) {}

  // `try_join` adds a state to the caller's set if it qualifies, which may depend only on which of
  // its successors have joined. Leaves in `candidates` those that never do, each of which was last
  // tried after the last of its successors joined. If the budget runs out, it stops anywhere.
  void Grow(std::vector<StateIndex>& candidates, const std::function<bool(StateIndex)>& try_join);

  Budget& budget() { return budget_; }

 private:
  enum class Mark : char { kNone, kWaiting, kQueued };

  void GrowFromQueue(std::vector<StateIndex>& candidates,
                     const std::function<bool(StateIndex)>& try_join);
  void FindPredecessors();
  bool Spent(StateIndex visited);

  const RowTable& rows_;
  Budget& budget_;
  std::size_t unpolled_work_ = 0;
  std::vector<int> first_predecessor_;
  std::vector<StateIndex> predecessors_;
  std::vector<Mark> marks_;
};

}  // namespace fettle
