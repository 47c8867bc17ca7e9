#include "core/continuous/lattice/grid.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/gaussian/normal.h"

namespace fettle {
namespace {

// In spacings. From here up, the density at the nodes has the right variance to within 1%.
constexpr double kSampledSd = 0.65;

// Three nodes can match both moments, if the variance is at least what splitting between two gives.
void SpreadNarrow(int nodes, double position, double sd, Band& band) {
  const int nearest = static_cast<int>(std::lround(position));
  const double offset = position - nearest;
  const double second_moment = std::max(sd * sd + offset * offset, std::abs(offset));
  auto below = static_cast<float>((second_moment - offset) / 2);
  auto above = static_cast<float>((second_moment + offset) / 2);
  constexpr float kRounding = 1e-9F;
  if (nearest == 0 || below < kRounding) below = 0;
  if (nearest == nodes - 1 || above < kRounding) above = 0;
  band.first = below > 0 ? nearest - 1 : nearest;
  band.chances.clear();
  if (below > 0) band.chances.push_back(below);
  band.chances.push_back(1 - below - above);
  if (above > 0) band.chances.push_back(above);
}

void SpreadWide(int nodes, double position, double sd, double reach, Band& band) {
  const double end = nodes - 1;
  const double low = std::ceil(position - reach * sd);
  const double high = std::floor(position + reach * sd);
  band.first = static_cast<int>(std::clamp(low, 0.0, end));
  const int count = static_cast<int>(std::clamp(high, 0.0, end)) - band.first + 1;
  band.chances.resize(count);
  float* const chances = band.chances.data();
  if (count == 1) {
    chances[0] = 1;
    return;
  }
  // Neighbouring densities differ by a ratio that itself shrinks by a constant factor.
  const double precision = 1 / (sd * sd);
  const double offset = band.first - position;
  const double shrink = std::exp(-precision);
  double ratio = std::exp(-(offset + 0.5) * precision);
  double density = NormalDensity(offset / sd) / sd;
  double total = 0;
  for (int i = 0; i < count; ++i, density *= ratio, ratio *= shrink) {
    chances[i] = static_cast<float>(density);
    total += density;
  }
  const auto add_tail = [&](float& chance, double distance) {
    const double tail = NormalCdf(-distance / sd);
    chance += static_cast<float>(tail);
    total += tail;
  };
  if (low < 0) add_tail(chances[0], position + 0.5);
  if (high > end) add_tail(chances[count - 1], end + 0.5 - position);
  const auto scale = static_cast<float>(1 / total);
  for (int i = 0; i < count; ++i) chances[i] *= scale;
}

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
      const double laid = std::max(variance, kLeastVariance * std::pow(grid.axis(axis).spacing, 2));
      sds_[axis] = std::sqrt(variance);
      gains_[axis] = Scaled(rest.covariance[axis], 1 / laid);
      if (axis + 1 < grid.size()) ShiftAlong(gains_[axis], 0, -laid, rest);
    }
  }

  // Calls `emit(first_node, band, weight)` for each line along the last axis, in order.
  template <typename Emit>
  void Run(int axis, int node, const Vector& mean, float weight, const Emit& emit) {
    Band& band = bands_[axis];
    Spread(grid_.axis(axis), mean[axis], sds_[axis], reach_, band);
    if (axis + 1 == grid_.size()) {
      emit(node + band.first, band, weight);
      return;
    }
    for (int i = 0; i < band.chances.size(); ++i) {
      const int index = band.first + i;
      // Past the ends the node says nothing of where the mass really is.
      const double limit = reach_ * sds_[axis] + 2 * grid_.axis(axis).spacing;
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

void Spread(const Axis& axis, double mean, double sd, double reach, Band& band) {
  const double position = (mean - axis.first) / axis.spacing;
  if (sd < kSampledSd * axis.spacing) {
    SpreadNarrow(axis.nodes, std::clamp<double>(position, 0, axis.nodes - 1), sd / axis.spacing,
                 band);
  } else {
    SpreadWide(axis.nodes, position, sd / axis.spacing, reach, band);
  }
}

Grid::Grid(std::vector<Axis> axes) : axes_(std::move(axes)) {
  for (int axis = size() - 1; axis >= 0; --axis) {
    strides_[axis] = nodes_;
    nodes_ *= axes_[axis].nodes;
  }
}

Vector Grid::Point(int node) const {
  Vector point{};
  for (int axis = 0; axis < size(); ++axis) point[axis] = axes_[axis].at(IndexAlong(axis, node));
  return point;
}

void Grid::Project(const Mixture& mixture, double reach, std::vector<float>& dense,
                   std::vector<Entry>& entries) const {
  if (dense.size() < nodes_) dense.resize(nodes_);
  int begin = nodes_;
  int end = 0;
  const auto add_line = [&](int first, const Band& band, float weight) {
    const int count = static_cast<int>(band.chances.size());
    const float* const chances = band.chances.data();
    for (int i = 0; i < count; ++i) dense[first + i] += weight * chances[i];
    begin = std::min(begin, first);
    end = std::max(end, first + count);
  };
  for (const Gaussian& component : mixture) {
    Projector(*this, component, reach)
        .Run(0, 0, component.mean, static_cast<float>(component.weight), add_line);
  }
  entries.resize(end - begin + 1);
  std::size_t count = 0;
  for (int node = begin; node < end; ++node) {
    entries[count] = {node, dense[node]};
    count += static_cast<std::size_t>(std::exchange(dense[node], 0) > 0);
  }
  entries.resize(count);
}

double Grid::Interpolate(const Vector& point, const float* values, std::size_t stride) const {
  Vector shares{};
  for (int axis = 0; axis < size(); ++axis) {
    const Axis& along = axes_[axis];
    // Written so that a NaN becomes 0.
    const double position = std::max(0.0, (point[axis] - along.first) / along.spacing);
    const int below = static_cast<int>(std::min<double>(position, along.nodes - 2));
    shares[axis] = std::min(position - below, 1.0);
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
