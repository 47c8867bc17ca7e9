// One step from one cell, bounded by planes over that cell.
//
// Both sides are held as bounds from below: the optimum's on the cost, and the controller's on the
// negated cost. So one piece of code serves both.

#pragma once

#include <array>
#include <cmath>
#include <span>

#include "core/abstraction/convolution/control_tree.h"
#include "core/abstraction/convolution/table.h"

namespace fettle::abstraction {

enum Side { kOptimum, kController };

inline constexpr std::array kSides = {kOptimum, kController};

constexpr double SignOf(Side side) { return side == kOptimum ? 1 : -1; }

struct Plane {
  Corners AtCorners(int variables) const;

  double centre = 0;
  SystemState rises{};  // From the cell's centre to its upper faces.
};

// Each of these lies below the side's cost of a step, under every control of a piece.
struct StepBound {
  const Plane& best() const { return tilted.centre > level.centre ? tilted : level; }

  Plane tilted;
  Plane level;  // Takes the next value at its least, which is better near a dip or a jump.
  double least = 0;
  double bend = 0;  // About what the tilted plane loses to curvature.
  int nodes = 0;    // How many were read.
};

// What all cells share in a sweep.
struct SweepContext {
  const SystemModel& model;

  std::span<const LatticeAxis> lattice;
  const Dynamics& dynamics;
  ControlTree& tree;
  std::span<const Table, 2> tables;  // By side: the expected next value.
};

// Each thread needs its own.
class CellView {
 public:
  explicit CellView(const SweepContext& context) : context_(context) {}

  // `box` is the cell at `position`, or a part of it.
  void MoveTo(const CellPosition& position, const StateBox& box);

  StepBound Bound(Side side, const Piece& piece, int wanted_nodes = Table::kMostNodesRead);

  const SweepContext& context() const { return context_; }

 private:
  const SweepContext& context_;
  JointBox box_;
  Window window_;
  Forms state_terms_;
  Forms forms_ = Forms(context_.dynamics.output_count());
};

}  // namespace fettle::abstraction
