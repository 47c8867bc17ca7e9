#include "core/continuous/lattice/grid.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fettle {
namespace {

// One Gaussian, an axis at a time: each axis given the earlier ones is Gaussian too.
class Projector {
 public:
  Projector(const Grid& grid, const Gaussian& gaussian, double reach) : grid_(grid), reach_(reach) {
    // Laying an axis onto nodes widens it to about this, which the later axes must not take for
    // news.
    constexpr double kLeastVariance = 1.0 / 6;
    Gaussian rest = gaussian;
    for (int axis = 0; axis < grid.size(); ++axis) {
      const double variance = std::max(0.0, rest.covariance[axis][axis]);
      const double spacing = grid.axis(axis).gap(grid.axis(axis).Locate(rest.mean[axis]));
      const double laid = std::max(variance, kLeastVariance * spacing * spacing);
      sds_[axis] = std::sqrt(variance);
      gains_[axis] = Scaled(rest.covariance[axis], 1 / laid);
      if (axis + 1 < grid.size()) ShiftAlong(gains_[axis], 0, -laid, rest);
    }
  }

  // Calls `emit(first_node, band, weight)` for each line along the last axis, in order.
  template <typename Emit>
  void Run(int axis, int node, const Vector& mean, float weight, const Emit& emit) {
    Band& band = bands_[axis];
    grid_.axis(axis).Spread(mean[axis], sds_[axis], reach_, band);
    if (axis + 1 == grid_.size()) {
      emit(node + band.first, band, weight);
      return;
    }
    for (int i = 0; i < band.chances.size(); ++i) {
      const int index = band.first + i;
      // Past the ends the node says nothing of where the mass really is.
      const double limit = reach_ * sds_[axis] + 2 * grid_.axis(axis).width(index);
      const double shift = std::clamp(grid_.axis(axis).at(index) - mean[axis], -limit, limit);
      Run(axis + 1, node + index * grid_.stride(axis), Moved(mean, shift, gains_[axis]),
          weight * band.chances[i], emit);
    }
  }

 private:
  const Grid& grid_;
  double reach_;
  Vector sds_{};
  Matrix gains_;
  std::array<Band, kMaxVariables> bands_;
};

}  // namespace

Grid::Grid(std::vector<Axis> axes) : axes_(std::move(axes)) {
  for (int axis = size() - 1; axis >= 0; --axis) {
    strides_[axis] = nodes_;
    nodes_ *= axes_[axis].nodes();
  }
}

Vector Grid::Point(int node) const {
  Vector point{};
  for (int axis = 0; axis < size(); ++axis) point[axis] = axes_[axis].at(IndexAlong(axis, node));
  return point;
}

Window Grid::Project(const Mixture& mixture, double reach, std::vector<float>& dense) const {
  if (dense.size() < WholeBlocks(nodes_)) dense.resize(WholeBlocks(nodes_));
  // Only the blocks from `begin` to `end` have been cleared.
  int begin = 0;
  int end = 0;
  const auto add_line = [&](int first, const Band& band, float weight) {
    const int from = first / kBlock * kBlock;
    const int to = WholeBlocks(first + static_cast<int>(band.chances.size()));
    if (end == 0) begin = end = from;
    if (from < begin)
      std::fill(dense.begin() + from, dense.begin() + std::exchange(begin, from), 0);
    if (to > end) std::fill(dense.begin() + std::exchange(end, to), dense.begin() + to, 0);
    for (const float chance : band.chances) dense[first++] += weight * chance;
  };
  for (const Gaussian& component : mixture) {
    Projector(*this, component, reach)
        .Run(0, 0, component.mean, static_cast<float>(component.weight), add_line);
  }
  return {begin, std::span(dense).subspan(begin, end - begin)};
}

double Grid::Interpolate(const Vector& point, const float* values, std::size_t stride) const {
  Vector shares{};
  for (int axis = 0; axis < size(); ++axis) {
    const Axis& along = axes_[axis];
    const int below = along.Locate(point[axis]);
    // In this order, a NaN becomes 0.
    shares[axis] = std::min(1.0, std::max(0.0, (point[axis] - along.at(below)) / along.gap(below)));
    values += stride * below * strides_[axis];
  }
  double sum = 0;
  for (unsigned corner = 0; corner < 1U << size(); ++corner) {
    double weight = 1;
    std::size_t node = 0;
    for (int axis = 0; axis < size(); ++axis) {
      const bool above = ((corner >> axis) & 1U) != 0;
      weight *= above ? shares[axis] : 1 - shares[axis];
      node += above ? strides_[axis] : 0;
    }
    sum += weight * values[node * stride];
  }
  return sum;
}

}  // namespace fettle
