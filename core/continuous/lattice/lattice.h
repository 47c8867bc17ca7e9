// A continuous POMDP as a discrete one on a grid: the integral over the next state, by quadrature.
//
// Failure is charged to the move that leads to it. That keeps the step at the limit out of the
// alpha-functions, which are then smooth.

#pragma once

#include <memory>
#include <vector>

#include "core/base/budget.h"
#include "core/continuous/lattice/grid.h"
#include "core/continuous/lattice/reduction.h"
#include "core/pomdp/point_model.h"

namespace fettle {

// How closely a lattice follows the model, apart from its nodes.
struct Detail {
  // Where ordinary costs are at stake, a chance below this share of a belief's peak is dropped.
  double negligible = 3e-3;
  double bin_width = 1.25;  // In sd of a reading.
};

// Shared as `shared_ptr<const Lattice>`. Must not outlive the model.
struct Lattice {
  struct Scratch {
    Mixture reduced;
    std::vector<float> dense;
    BeliefMaker maker;
  };

  struct Outcome {
    int index = 0;
    int neighbour = index;
    double lean = 0;
  };

  Reduction reduction;
  Grid grid;
  Detail detail;
  double reach = 0;      // How many sd of a Gaussian are laid onto the nodes.
  double cost_unit = 1;  // The point model's costs are multiples of this.
  PointModel point_model;
  std::vector<std::vector<double>> bin_edges;  // By inspection.

  const PointPart& part() const { return point_model.parts[0]; }

  // The chances that a mixture over the model's own variables gives the nodes.
  std::span<const Entry> Project(const Mixture& mixture, Scratch& scratch) const;

  // The sensor's outcome for this news. A reading off the middle of its bin leans to the next bin,
  // by a half at the edge.
  Outcome OutcomeOf(int inspection, bool failed, const Observation& seen) const;
};

// Null if the budget, which may be absent, runs out; it already holds `held_bytes`.
std::shared_ptr<const Lattice> BuildLattice(const Reduction& reduction, Grid grid,
                                            const Detail& detail, Budget* budget,
                                            std::size_t held_bytes);

// Builds the point model again, and keeps all else that `chosen` has from an earlier lattice.
std::shared_ptr<const Lattice> RebuildLattice(Lattice chosen);

}  // namespace fettle
