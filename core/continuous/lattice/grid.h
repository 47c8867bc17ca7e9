// Evenly spaced nodes in a few dimensions, and Gaussians laid onto them.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/base/kernels.h"
#include "core/gaussian/gaussian.h"

namespace fettle {

struct Axis {
  double first = 0;  // The first node's coordinate.
  double spacing = 1;
  int nodes = 2;  // At least 2.

  double at(int node) const { return first + node * spacing; }
};

// Chances for consecutive nodes of an axis, with a sum of 1.
struct Band {
  int first = 0;
  absl::InlinedVector<float, 64> chances;
};

// Lays N(mean, sd^2) onto the axis, out to `reach` sd. The mean is kept, and so is the variance
// unless it is too small for the spacing. What falls past an end goes to the last node there.
void Spread(const Axis& axis, double mean, double sd, double reach, Band& band);

// Nodes are numbered with the last axis running fastest.
class Grid {
 public:
  explicit Grid(std::vector<Axis> axes);

  int size() const { return static_cast<int>(axes_.size()); }
  int nodes() const { return nodes_; }
  const Axis& axis(int index) const { return axes_[index]; }
  int stride(int axis) const { return strides_[axis]; }
  int IndexAlong(int axis, int node) const { return node / strides_[axis] % axes_[axis].nodes; }
  Vector Point(int node) const;

  // The mixture's chances at the nodes, in order of node. `dense` is scratch space.
  void Project(const Mixture& mixture, double reach, std::vector<float>& dense,
               std::vector<Entry>& entries) const;

  // Multilinear interpolation of `values[node * stride]`, constant past the ends.
  double Interpolate(const Vector& point, const float* values, std::size_t stride) const;

 private:
  std::vector<Axis> axes_;
  std::array<int, kMaxVariables> strides_{};
  int nodes_ = 1;
};

}  // namespace fettle
