// Nature's reply in an interval MDP: the distribution within a row's bounds that makes the expected
// cost greatest, or least where nature helps.
//
// Every successor gets its lower bound, and the slack goes to those that nature likes best. The one
// at which it runs out is the pivot.

#pragma once

#include <span>
#include <vector>

#include "core/imdp/rows.h"

namespace fettle {

// What each successor of a row is worth: `entry_costs[i] + discount * values[successor]`.
struct Stakes {
  const double* values;
  const double* entry_costs = nullptr;  // From the row's first entry on. Null: none.
  double discount = 1;
  bool minimise = false;
};

struct Reply {
  double value;
  double rounding;  // Bounds the error of `value`.
};

inline constexpr int kNoPivot = -1;

// One pass over the row while `pivot`, a position in it kept from the last call, still holds.
// Thread-safe.
Reply FindReply(const IntervalRow& row, const Stakes& stakes, int& pivot);

// Appends a move for each of the row's successors, under the reply that has this pivot. Among
// successors worth the same, nature prefers those of least `tie_breaks`, if there are any.
void AppendReply(const IntervalRow& row, const Stakes& stakes, int pivot,
                 std::span<const int> tie_breaks, std::vector<Hop>& moves);

// The same, where the pivot is not known.
std::vector<Hop> BestReply(const IntervalRow& row, const Stakes& stakes,
                           std::span<const int> tie_breaks);

}  // namespace fettle
