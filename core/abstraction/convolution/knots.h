// How a bound on the value is held between steps: as a function that is multilinear in each cell,
// given by its values at knots.
//
// An edge has one knot where the value is continuous, and two, one for each side, where it may
// jump. One more knot at each end stands for all that lies outside the range.

#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/abstraction/grid.h"
#include "core/base/budget.h"

namespace fettle::abstraction {

// By knot, with the last variable running fastest.
using Surface = std::vector<double>;

// Corner c of a cell is at the upper end of axis j if bit j of c is set.
using Corners = std::array<double, 1 << kMaxSystemVariables>;

// Immutable once placed. The model and the grid must outlive it.
class Knots {
 public:
  // How many knots a grid of so many cells has along one axis, and in all.
  static double CountAlong(const SystemModel& model, int axis, int wanted);
  static double Count(const SystemModel& model, const CellCounts& wanted);

  Knots(const SystemModel& model, const Grid& grid, const CellCounts& wanted);

  // Must be called once, before the rest. False if the budget ran out, here and below.
  bool FindPlaces(Budget& budget);

  std::size_t count() const { return count_; }
  std::span<const double> positions(int axis) const { return axes_[axis].positions; }

  // The knot at the lower edge of that cell. The next one is at its upper edge.
  int FirstOf(int axis, int cell) const { return axes_[axis].firsts[cell]; }

  bool IsOpen(std::size_t knot) const { return places_[knot] == Place::kOpen; }

  // The middle of a cell that the knot is a corner of.
  SystemState Near(std::size_t knot) const;

  // Sets the open knots to `open_value`, and the others to `sign` times their final cost.
  bool Reset(double sign, double open_value, Surface& surface, Budget& budget) const;

  // Lowers the knots at the cell's corners to these values. Thread-safe.
  void Lower(const CellPosition& position, const Corners& values, Surface& surface) const;

 private:
  struct Axis {
    std::vector<double> positions;
    std::vector<int> firsts;  // By cell.
    std::vector<int> cells;   // By knot: a cell that it belongs to, or -1 outside.
    std::size_t stride = 1;
  };

  CellPosition CellOf(std::size_t knot) const;

  const SystemModel& model_;
  const Grid& grid_;
  std::vector<Axis> axes_;
  std::vector<std::size_t> corner_offsets_ = {0};
  std::vector<Place> places_;
  std::size_t count_ = 1;
};

}  // namespace fettle::abstraction
