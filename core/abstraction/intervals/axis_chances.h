// Bounds on where one variable lands, when its mean and its sd are known only within intervals.
//
// An axis of n cells has n + 2 slots: what lies below the range, each cell, and what lies above.

#pragma once

#include <span>
#include <vector>

#include "core/expression/interval.h"

namespace fettle::abstraction {

// A normal distribution whose parameters nature picks.
struct AxisMove {
  Interval mean;
  Interval sd;

  bool operator==(const AxisMove&) const = default;
};

// Of a run of slots, whose first and last also take all that lands beyond them.
struct AxisChances {
  int size() const { return static_cast<int>(lower.size()); }

  int first = 0;
  std::vector<double> lower;
  std::vector<double> upper;
};

// The run covers `reach` sd on both sides of every mean. Each bound is the exact extreme, moved out
// by what rounding may do. An sd of 0 on an inner edge may count for the cells on either side.
AxisChances BoundChances(std::span<const double> edges, const AxisMove& move, double reach);

// Encloses how fast the chance of landing in `target` changes with the mean. The sd is above 0.
Interval BoundSlope(const Interval& target, const AxisMove& move);

}  // namespace fettle::abstraction
