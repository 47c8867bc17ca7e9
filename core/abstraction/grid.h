// The cells of a system's range. The faces of all boxes are made edges, so that each cell lies
// wholly in one place; between those borders, cells are of equal width.

#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/abstraction/model.h"

namespace fettle::abstraction {

// By variable.
using CellCounts = std::array<int, kMaxSystemVariables>;
using CellPosition = std::array<int, kMaxSystemVariables>;

inline constexpr double kMaxCells = 1e9;

SystemState MiddleOf(const StateBox& box);

// Those of the model's file.
CellCounts FirstCounts(const SystemModel& model);

// How many cells a grid would have along one variable, and in all. They allocate nothing large.
double CountAlong(const SystemModel& model, int axis, int wanted);
double CountCells(const SystemModel& model, const CellCounts& wanted);

// Cells are numbered with the last variable running fastest. Immutable.
class Grid {
 public:
  // Has the `wanted` cells if the boxes lie on their edges, and else about as many. There may be
  // `kMaxCells` at most.
  Grid(const SystemModel& model, const CellCounts& wanted);

  // With the `edges` of an earlier one, by variable. Nothing, unless they rise across the range and
  // include the face of every box.
  static std::optional<Grid> WithEdges(const SystemModel& model,
                                       std::vector<std::vector<double>> edges);

  int size() const { return static_cast<int>(axes_.size()); }
  int cell_count() const { return cell_count_; }
  int count(int axis) const { return static_cast<int>(edges(axis).size()) - 1; }
  int stride(int axis) const { return axes_[axis].stride; }
  std::span<const double> edges(int axis) const { return axes_[axis].edges; }

  // The numbers of the edges that are ends of the range or faces of a box, rising.
  std::span<const int> borders(int axis) const { return axes_[axis].borders; }

  CellPosition PositionOf(int cell) const;
  StateBox BoxOf(const CellPosition& position) const;
  double ShareOfVolume(const CellPosition& position) const;

  // That of the cell's interior. A face that it shares with a box is part of that box.
  Place PlaceOf(const CellPosition& position) const;

  // The cell of a state in the range: on an edge, the one above it. An open state's cell is open.
  int Locate(const SystemState& state) const;

  std::size_t bytes() const;

 private:
  using BoxSet = std::bitset<kMaxSystemBoxes>;

  struct Axis {
    std::vector<double> edges;
    std::vector<int> borders;
    std::vector<int> stretches;  // By cell: the number of the last border below it.
    std::vector<BoxSet> boxes;   // By stretch: those that span it.
    int stride = 1;
  };

  Grid() = default;
  void SetEdges(const SystemModel& model, std::vector<std::vector<double>> edges);

  std::vector<Axis> axes_;
  BoxSet avoided_;
  int cell_count_ = 1;
};

}  // namespace fettle::abstraction
