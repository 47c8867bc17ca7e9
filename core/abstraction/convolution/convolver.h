// The expectation of a surface after a move, one variable at a time.
//
// A pass bounds each line from below, and a multilinear function is a weighted mean of its lines.
// So after all passes the lattice's interpolant lies below the expectation everywhere.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/abstraction/convolution/lattice.h"
#include "core/abstraction/convolution/smoother.h"

namespace fettle::abstraction {

// Methods that return false do so because the budget ran out. The knots must outlive it.
class Convolver {
 public:
  static double Bytes(const SystemModel& model, const CellCounts& cells,
                      std::span<const LatticeAxis> lattice);

  Convolver(const SystemModel& model, const Grid& grid, const Knots& knots,
            std::span<const LatticeAxis> lattice);

  // Must be called once, before `Apply`.
  bool Weigh(Budget& budget);

  // By axis of the lattice.
  const std::vector<std::vector<double>>& nodes() const { return nodes_; }

  // Writes the values at the nodes, with the last axis running fastest.
  bool Apply(const Surface& surface, std::vector<double>& values, Budget& budget);

 private:
  const Knots& knots_;
  std::vector<std::vector<double>> nodes_;
  std::vector<std::optional<Smoother>> smoothers_;  // By variable, unless it has no noise.
  std::array<std::vector<double>, 2> between_passes_;
};

}  // namespace fettle::abstraction
