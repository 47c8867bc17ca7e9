// The nodes along one axis of a lattice, and a normal distribution laid onto them.

#pragma once

#include <vector>

#include "absl/container/inlined_vector.h"

namespace fettle {

// Chances for consecutive nodes of an axis, with a sum of 1.
struct Band {
  int first = 0;
  absl::InlinedVector<float, 64> chances;
};

// Immutable and thread-safe.
class Axis {
 public:
  // At least two, in order. The spacing may vary, but only gradually.
  explicit Axis(std::vector<double> points);

  int nodes() const { return static_cast<int>(points_.size()); }
  double at(int node) const { return points_[node]; }

  // The distance from the node to the next.
  double gap(int node) const { return points_[node + 1] - points_[node]; }

  // The width of the cell around the node.
  double width(int node) const { return widths_[node]; }

  // The node that starts the gap in which `x` lies, or the gap at the nearer end.
  int Locate(double x) const;

  // Lays N(mean, sd^2) onto the nodes, out to `reach` sd. The mean is kept, and so is the variance
  // unless it is too small for the spacing. What falls past an end goes to the last node there.
  void Spread(double mean, double sd, double reach, Band& band) const;

 private:
  void SpreadNarrow(int below, double mean, double sd, Band& band) const;
  void SpreadWide(double mean, double sd, double reach, Band& band) const;
  double WriteDensities(double mean, double sd, Band& band) const;

  std::vector<double> points_;
  std::vector<double> widths_;
  double even_density_ = 0;  // Nodes per unit where the spacing is even, and 0 where it is not.
};

}  // namespace fettle
