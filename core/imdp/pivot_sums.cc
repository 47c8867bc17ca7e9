#include "core/imdp/pivot_sums.h"

#include <algorithm>
#include <cmath>
#include <limits>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/imdp/pivot_sums.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/base/numbers.h"

HWY_BEFORE_NAMESPACE();
namespace fettle::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A row divided at a level of worth. Room is upper bound less lower bound.
struct Split {
  PivotSums sums = {0, 0};
  double room_below = 0;
  double room_up_to = 0;
  double next_below = -kInfinity;  // The nearest worths that have room.
  double next_above = kInfinity;
};

// Adds the entries from `first` on, as far as whole vectors go, and returns where it stopped.
template <typename Tag>
HWY_INLINE int AddVectors(Tag tag, const IntervalRow& row, const double* worths, double level,
                          int first, Split& split) {
  const int lanes = static_cast<int>(hn::Lanes(tag));
  if (first + lanes > row.size) return first;
  const auto zero = hn::Zero(tag);
  const auto lowest = hn::Set(tag, -kInfinity);
  const auto highest = hn::Set(tag, kInfinity);
  auto below = zero, above = zero, room_below = zero, room_up_to = zero;
  auto next_below = lowest, next_above = highest;
  for (; first + lanes <= row.size; first += lanes) {
    const auto lower = hn::LoadU(tag, row.lower + first);
    const auto upper = hn::LoadU(tag, row.upper + first);
    const auto worth = hn::LoadU(tag, worths + first);
    const auto room = hn::Sub(upper, lower);
    const auto excess = hn::Sub(worth, hn::Set(tag, level));
    const auto less = hn::Lt(excess, zero);
    const auto more = hn::Gt(excess, zero);
    const auto open = hn::Gt(room, zero);
    below = hn::MulAdd(upper, hn::IfThenElseZero(less, excess), below);
    above = hn::MulAdd(lower, hn::IfThenElseZero(more, excess), above);
    room_below = hn::Add(room_below, hn::IfThenElseZero(less, room));
    room_up_to = hn::Add(room_up_to, hn::IfThenZeroElse(more, room));
    next_below = hn::Max(next_below, hn::IfThenElse(hn::And(less, open), worth, lowest));
    next_above = hn::Min(next_above, hn::IfThenElse(hn::And(more, open), worth, highest));
  }
  split.sums.below += hn::GetLane(hn::SumOfLanes(tag, below));
  split.sums.above += hn::GetLane(hn::SumOfLanes(tag, above));
  split.room_below += hn::GetLane(hn::SumOfLanes(tag, room_below));
  split.room_up_to += hn::GetLane(hn::SumOfLanes(tag, room_up_to));
  split.next_below = std::max(split.next_below, hn::GetLane(hn::MaxOfLanes(tag, next_below)));
  split.next_above = std::min(split.next_above, hn::GetLane(hn::MinOfLanes(tag, next_above)));
  return first;
}

HWY_INLINE Split SplitAt(const IntervalRow& row, const double* worths, double level) {
  Split split;
  const int rest = AddVectors(hn::ScalableTag<double>(), row, worths, level, 0, split);
  AddVectors(hn::CappedTag<double, 1>(), row, worths, level, rest, split);
  return split;
}

// A worth with room, and how much room lies up to it: one end of a bracket around the pivot.
struct Mark {
  double worth;
  double room;
};

// The pivot is seldom far from where it was, so the search first steps to a neighbour. Then it
// interpolates within a bracket whose ends are worths of the row, which shrinks at every pass.
PivotSums SettlePivotKernel(const IntervalRow& row, const double* worths, int& pivot) {
  double level = worths[pivot];
  Split split = SplitAt(row, worths, level);
  const double needed = row.slack - row.mass_rounding();
  const auto settled = [&] { return split.room_below < needed && needed <= split.room_up_to; };
  if (row.slack == 0 || settled()) return split.sums;

  Mark low = {-kInfinity, 0};
  Mark high = {kInfinity, 0};
  for (int pass = 0; !settled(); ++pass) {
    const bool rise = split.room_up_to < needed;
    if (rise && split.next_above == kInfinity) break;  // Rounding left the last one short.
    (rise ? low : high) =
        rise ? Mark{split.next_above, split.room_up_to} : Mark{split.next_below, split.room_below};
    if (pass == 1 && (low.worth == -kInfinity || high.worth == kInfinity)) {
      const Split whole = SplitAt(row, worths,
                                  rise ? std::numeric_limits<double>::max() / 2
                                       : std::numeric_limits<double>::lowest() / 2);
      (rise ? high : low) = {rise ? whole.next_below : whole.next_above, whole.room_up_to};
    }
    if (pass == 0 || low.worth >= high.worth) {
      level = rise ? low.worth : high.worth;
    } else {
      // Every third pass halves the bracket, in case the worths are far from evenly spread.
      const double share = pass % 3 == 0 ? 0.5 : (needed - low.room) / (high.room - low.room);
      level = std::clamp(low.worth + share * (high.worth - low.worth), low.worth, high.worth);
    }
    split = SplitAt(row, worths, level);
  }
  pivot = static_cast<int>(std::find(worths, worths + row.size, level) - worths);
  return split.sums;
}

}  // namespace fettle::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fettle {

HWY_EXPORT(SettlePivotKernel);

PivotSums SettlePivot(const IntervalRow& row, const double* worths, int& pivot) {
  return HWY_DYNAMIC_DISPATCH(SettlePivotKernel)(row, worths, pivot);
}

}  // namespace fettle
#endif
