// How a bound on the value is held between steps: as a function that is multilinear in each cell,
// given by its values at knots.
//
// Along each axis a cell has two knots of its own, so the function may jump at every edge. One more
// knot at each end stands for all that lies outside the range.

#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "core/abstraction/grid.h"
#include "core/base/budget.h"

namespace fettle::abstraction {

// By knot, with the last variable running fastest.
using Surface = std::vector<double>;

// Corner c of a cell is at the upper end of axis j if bit j of c is set.
using Corners = std::array<double, 1 << kMaxSystemVariables>;

// Immutable. The model and the grid must outlive it.
class Knots {
 public:
  // How many knots a grid of so many cells has along one axis, and in all.
  static double CountAlong(const SystemModel& model, int axis, int wanted);
  static double Count(const SystemModel& model, const CellCounts& wanted);

  // The knot at the lower edge of a cell along an axis. The next one is at its upper edge.
  static int FirstOf(int cell) { return 1 + 2 * cell; }

  Knots(const SystemModel& model, const Grid& grid);

  std::size_t count() const { return count_; }
  std::span<const double> positions(int axis) const { return positions_[axis]; }

  // Makes the surface `sign` times the final cost where a run ends, and times `open_cost(position)`
  // in the open cells. False if the budget ran out.
  bool Fill(double sign, const std::function<double(const CellPosition&)>& open_cost,
            Surface& surface, Budget& budget) const;

  void Set(const CellPosition& position, const Corners& values, Surface& surface) const;

 private:
  const SystemModel& model_;
  const Grid& grid_;
  std::vector<std::vector<double>> positions_;
  std::array<std::size_t, kMaxSystemVariables> strides_{};
  std::vector<std::size_t> corner_offsets_ = {0};
  std::size_t count_ = 1;
};

}  // namespace fettle::abstraction
