// Which successors nature can reach or avoid. Where a lower bound is 0, that is its choice.
//
// Each `in` says whether the successor at a position of the row is in a set.

#pragma once

#include "core/imdp/rows.h"

namespace fettle {

// Whether some distribution gives the set a chance.
template <typename In>
bool CanHit(const IntervalRow& row, const In& in) {
  for (int i = 0; i < row.size; ++i) {
    if (in(i) && row.upper[i] > 0) return true;
  }
  return false;
}

// Whether some distribution stays within the set.
template <typename In>
bool CanStay(const IntervalRow& row, const In& in) {
  double room = 0;
  for (int i = 0; i < row.size; ++i) {
    if (in(i)) {
      room += row.upper[i] - row.lower[i];
    } else if (row.lower[i] > 0) {
      return false;
    }
  }
  return room >= row.slack - row.mass_rounding();
}

template <typename In>
bool MustHit(const IntervalRow& row, const In& in) {
  return !CanStay(row, [&](int i) { return !in(i); });
}

template <typename In>
bool MustStay(const IntervalRow& row, const In& in) {
  return !CanHit(row, [&](int i) { return !in(i); });
}

}  // namespace fettle
