// The means and sds at which the expected next value is worked out.
//
// Each variable gives the lattice an axis for its mean, followed by one for its sd if that varies.
// A variable without noise needs no convolution, and its nodes are the knots themselves.

#pragma once

#include <vector>

#include "core/abstraction/convolution/knots.h"
#include "core/abstraction/method.h"

namespace fettle::abstraction {

inline constexpr int kMaxAxes = 2 * kMaxSystemVariables;

// The Gaussian is cut off this many sds out, and the rest is paid for.
inline constexpr double kReach = 7;

struct LatticeAxis {
  enum class Kind { kKnots, kMean, kSd };

  // Rising, and distinct unless they are knots.
  std::vector<double> Nodes(const SystemModel& model, const Grid& grid, const Knots& knots) const;

  // For an axis of means: about how many edges a node's expectation depends on.
  double EdgesInReach(const SystemModel& model, const CellCounts& cells) const;

  const SystemModel::Function& function(const SystemModel& model) const {
    return kind == Kind::kSd ? model.variables[variable].sd : model.variables[variable].mean;
  }

  int variable = 0;
  Kind kind = Kind::kKnots;
  Interval span;            // Where a value lies past it, the expectation no longer changes.
  double spacing = 0;       // At most.
  double count = 0;         // Of nodes, at most.
  double control_span = 0;  // About how many nodes the controls can move one cell's image over.
};

// Allocates nothing large.
std::vector<LatticeAxis> PlanLattice(const SystemModel& model, const Resolution& resolution);

}  // namespace fettle::abstraction
