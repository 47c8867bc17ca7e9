// Nodes in a few dimensions, and Gaussians laid onto them.

#pragma once

#include <array>
#include <vector>

#include "core/continuous/lattice/axis.h"
#include "core/gaussian/gaussian.h"
#include "core/pomdp/point_model.h"

namespace fettle {

// Nodes are numbered with the last axis running fastest.
class Grid {
 public:
  explicit Grid(std::vector<Axis> axes);

  int size() const { return static_cast<int>(axes_.size()); }
  int nodes() const { return nodes_; }
  const Axis& axis(int index) const { return axes_[index]; }
  int stride(int axis) const { return strides_[axis]; }
  int IndexAlong(int axis, int node) const { return node / strides_[axis] % axes_[axis].nodes(); }
  Vector Point(int node) const;

  // The mixture's chances at the nodes, which are written to `dense`.
  Window Project(const Mixture& mixture, double reach, std::vector<float>& dense) const;

  // Multilinear interpolation of `values[node * stride]`, constant past the ends.
  double Interpolate(const Vector& point, const float* values, std::size_t stride) const;

 private:
  std::vector<Axis> axes_;
  std::array<int, kMaxVariables> strides_{};
  int nodes_ = 1;
};

}  // namespace fettle
