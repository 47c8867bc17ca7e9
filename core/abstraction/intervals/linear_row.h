// One row of a stored abstraction: bounds on the chance of each cell, linear in the controls.
//
// Over a piece of the controls, a chance is its value at the piece's middle plus a slope times the
// distance from there. The slope is known within an interval, whose half-width pays the remainder.

#pragma once

#include <span>
#include <vector>

#include "core/abstraction/grid.h"
#include "core/imdp/rows.h"

namespace fettle::abstraction {

// Which state of the interval MDP stands for what.
struct StateNumbers {
  std::vector<StateIndex> cells;  // Only those of open cells are read.
  StateIndex reached = 0;
  StateIndex failed = 0;  // In an `avoid` box, or outside the range.
  // No state is worth more than the one, or less than the other. Nature may send to either what
  // lands in cells that are too unlikely to list.
  StateIndex best = 0;
  StateIndex worst = 0;
};

struct LinearRows {
  std::vector<int> successor_counts;
  std::vector<StateIndex> successors;
  // By successor: the lower bound's constant and slopes, and then the upper bound's.
  std::vector<double> coefficients;
};

// Thread-safe. What it is given must outlive it.
class RowMaker {
 public:
  // Without `slopes`, the bounds are constants.
  RowMaker(const SystemModel& model, const Grid& grid, const StateNumbers& numbers, bool slopes);

  // Adds a row whose bounds hold at all of `states`, for each control of `piece`.
  void Append(const StateBox& states, std::span<const Interval> piece, LinearRows& rows) const;

  // About how many successors that row has. Quick however many they are.
  double EstimateSize(const StateBox& states, std::span<const Interval> piece) const;

 private:
  class Row;
  using Edges = std::vector<std::vector<double>>;  // By variable.

  const SystemModel& model_;
  const Grid& grid_;
  const StateNumbers& numbers_;
  int slope_count_;
  // A box, or all that is outside the range, has closer bounds than the sum of its cells'.
  Edges cell_edges_;
  Edges borders_;
  Edges ends_;
};

}  // namespace fettle::abstraction
