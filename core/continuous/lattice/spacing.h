// How fine a lattice must be. Spacing near the noise's sd is enough, and much coarser is silently
// wrong, so the noise sets the first guess and the check by simulation has the last word.

#pragma once

#include "core/continuous/lattice/grid.h"
#include "core/continuous/lattice/reduction.h"

namespace fettle {

// A box along the reduction's axes, and the number of cells across it on each.
struct Layout {
  Range box;
  Vector cells{};

  double nodes() const;
};

inline constexpr double kMaxProposedNodes = 60'000;

// The layout that the model's noise, gauges and first belief call for.
Layout ProposeLayout(const Reduction& reduction);

// That layout, coarsened if it is too large to start with.
Layout FirstFullLayout(const Reduction& reduction);

// The same box with no more than about this many nodes.
Layout Coarsen(Layout layout, double max_nodes);

// The next layout to try, when this one has proved too coarse.
Layout Refine(const Reduction& reduction, Layout layout);

// The same spacing on a box that also covers `visited`, as far as is sensible.
Layout Widen(Layout layout, const Range& visited);

// Nodes that cover the box, with the failure limit halfway between two if it lies across an axis.
Grid PlaceNodes(const Reduction& reduction, const Layout& layout);

}  // namespace fettle
