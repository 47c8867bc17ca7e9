// Nature's reply to one step of a system, taken one variable at a time.
//
// The noises are independent, so the expected value is a nested sum with one level for each
// variable. Nature picks the chances of each sum within that variable's own bounds. This gives it
// less than bounds on their products would, and moves that agree along the inner variables share
// the inner sums.

#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <span>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/abstraction/intervals/axis_chances.h"
#include "core/abstraction/model.h"
#include "core/imdp/rows.h"

namespace fettle::abstraction {

// By axis.
using Moves = std::array<AxisMove, kMaxSystemVariables>;

// What each product of slots is worth to a nature that seeks the least.
struct WorthGrid {
  struct Axis {
    int variable;
    std::span<const double> edges;
    std::size_t stride = 1;

    int slots() const { return static_cast<int>(edges.size()) + 1; }
  };

  // The first axis is summed first, and lies contiguous. Every worth starts as `worth_outside`.
  WorthGrid(std::vector<Axis> in_order, double worth_outside);

  std::vector<Axis> axes;
  double outside;
  std::size_t size = 1;
  std::vector<double> worths;  // With a margin at the end, for whole vectors to be read.
};

// Remembers its sums, so the grid must not change while it lives. For one thread.
class FactoredNature {
 public:
  // The most memory that one takes, beside that of a few lines of the grid.
  static constexpr std::size_t kBytes = 2'000'000;

  // What lands more than `reach` sd from the mean counts as landing there. The caller pays for
  // that.
  FactoredNature(const WorthGrid& grid, double reach) : grid_(grid), reach_(reach) {}

  double LeastWorth(const Moves& moves);

  // Nature's reply along one axis, with the others held at their means. Each hop leads to a slot.
  std::vector<Hop> ReplyAlong(int axis, const Moves& moves);

 private:
  struct Row {
    IntervalRow bounds() const {
      return {nullptr, chances.lower.data(), chances.upper.data(), chances.size(), slack};
    }

    AxisChances chances;  // Padded with zeros to whole vectors.
    int count;            // Without those.
    double slack;
    int pivot;
  };
  // The sums along the axes up to one, by the slots of the rest; NaN until they are needed.
  using Sums = std::vector<double>;

  Row& RowFor(int axis, const AxisMove& move);
  void Select(const Moves& moves);
  double Sum(int axis, std::size_t line);
  static double Settle(Row& row, const double* worths);

  const WorthGrid& grid_;
  double reach_;
  std::size_t remembered_bytes_ = 0;
  std::deque<Row> rows_;
  absl::flat_hash_map<std::tuple<int, double, double, double, double>, Row*> row_by_move_;
  std::deque<Sums> sums_;
  absl::flat_hash_map<std::pair<const void*, const Row*>, Sums*> sums_by_rows_;

  // Of the moves in hand, by axis. Sums that would be too large to keep are null.
  std::array<Row*, kMaxSystemVariables> row_{};
  std::array<Sums*, kMaxSystemVariables> known_{};
  std::array<std::vector<double>, kMaxSystemVariables> terms_;
};

}  // namespace fettle::abstraction
