#include "core/abstraction/convolution/smoother.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/abstraction/convolution/chord_slack.h"
#include "core/abstraction/convolution/chunks.h"
#include "core/abstraction/convolution/lattice.h"
#include "core/gaussian/normal.h"

namespace fettle::abstraction {

double Smoother::Bytes(double nodes, double edges_per_node) {
  return nodes * (sizeof(Band) + sizeof(double) * (int{kFeatures} * edges_per_node + kBandBlock));
}

Smoother::Smoother(std::span<const double> knots, std::span<const double> borders,
                   std::vector<double> means, double spacing, std::vector<double> sds)
    : knots_(knots.begin(), knots.end()), means_(std::move(means)), sds_(std::move(sds)) {
  const int last = static_cast<int>(knots.size()) - 2;
  const double sliver = 1e-9 * (knots[last] - knots[1]);
  edges_ = {knots[1]};
  for (int first = 1, knot = 2; knot <= last; knot += 2) {
    if (knot < last && knots[knot + 2] - knots[first] <= spacing &&
        !std::ranges::binary_search(borders, knots[knot])) {
      continue;
    }
    const double width = knots[knot] - knots[first];
    stretches_.push_back({std::exchange(first, knot + 1), knot, width > sliver ? 1 / width : 0});
    edges_.push_back(knots[knot]);
  }
}

bool Smoother::Weigh(Budget& budget) {
  const double reach = kReach * sds_.back();
  std::size_t weights = 0;
  int longest = 0;
  for (std::size_t j = 0; j < means_.size(); ++j) {
    const double low = means_[j == 0 ? 0 : j - 1] - reach;
    const double high = means_[std::min(j + 1, means_.size() - 1)] + reach;
    const int first = std::lower_bound(edges_.begin() + 1, edges_.end(), low) - edges_.begin() - 1;
    const int last = std::upper_bound(edges_.begin(), edges_.end() - 1, high) - edges_.begin();
    first_edges_.push_back(first);
    last_edges_.push_back(last);
    const int length = ((last - first + 1) * kFeatures + kBandBlock - 1) / kBandBlock * kBandBlock;
    for (std::size_t l = 0; l < sds_.size(); ++l, weights += length) {
      bands_.push_back({weights, first * kFeatures, length});
    }
    longest = std::max(longest, length);
    widest_reach_ =
        std::max(widest_reach_, std::max(high, edges_[last]) - std::min(low, edges_[first]));
  }
  neglected_ = 10 * NormalCdf(-kReach) + 1e-15 * longest;
  const auto each = [&](std::size_t count, const auto& task) {
    constexpr std::size_t kWeightsPerChunk = 1 << 14;
    return ForEachChunk(count, kWeightsPerChunk * count / weights, budget,
                        [&](std::size_t first, std::size_t last) {
                          for (std::size_t i = first; i < last; ++i) task(i);
                        });
  };
  return GrowTo(weights, weights_, budget) &&
         each(edges_.size(), [&](std::size_t edge) { WeighEdge(static_cast<int>(edge)); }) &&
         each(node_count(), [&](std::size_t node) { ShareOutMass(node); });
}

double* Smoother::WeightsAt(std::size_t mean, std::size_t sd, int edge) {
  if (edge < first_edges_[mean] || edge > last_edges_[mean]) return nullptr;
  const Band& band = bands_[mean * sds_.size() + sd];
  return &weights_[band.first_weight + edge * kFeatures - band.first_input];
}

// Leaves the expectations of a jump and of a kink in the places of the edge's two values.
void Smoother::WeighEdge(int edge) {
  const std::size_t first = std::ranges::lower_bound(last_edges_, edge) - last_edges_.begin();
  const std::size_t last = std::ranges::upper_bound(first_edges_, edge) - first_edges_.begin();
  const std::size_t from = first == 0 ? 0 : first - 1;
  std::vector<EdgeView> before(sds_.size());
  std::vector<EdgeView> views(sds_.size());
  for (std::size_t j = from; j < std::min(last + 1, means_.size()); ++j, views.swap(before)) {
    for (std::size_t l = 0; l < sds_.size(); ++l) {
      views[l] = EdgeView(means_[j] - edges_[edge], sds_[l]);
      if (double* weights = WeightsAt(j, l, edge)) {
        weights[kBelow] = views[l].jump;
        weights[kAbove] = views[l].kink;
      }
    }
    if (j == from) continue;
    for (std::size_t l = 0; l == 0 || l + 1 < sds_.size(); ++l) {
      const std::size_t next = std::min(l + 1, sds_.size() - 1);
      const ChordSlack slack =
          FindChordSlack({before[l], views[l], before[next], views[next]},
                         means_[j] - means_[j - 1], sds_[l], sds_[next] - sds_[l]);
      for (int c = 0; c < 4; ++c) {
        double* const weights = WeightsAt(j - 1 + c % 2, c < 2 ? l : next, edge);
        if (weights == nullptr) continue;
        weights[kKinkUp] = std::min(weights[kKinkUp], -slack.kink_up);
        weights[kJumpUp] = std::min(weights[kJumpUp], -slack.jump_up[c]);
        weights[kJumpDown] = std::min(weights[kJumpDown], -slack.jump_down[c]);
      }
    }
  }
}

// Splits each stretch's chance between its two ends, so that its mean is kept. The tails go to the
// outermost values.
void Smoother::ShareOutMass(std::size_t node) {
  const std::size_t mean = node / sds_.size();
  double* weights = &weights_[bands_[node].first_weight];
  double below = 1 - weights[kBelow];
  for (int edge = first_edges_[mean]; edge < last_edges_[mean]; ++edge, weights += kFeatures) {
    const double* const next = weights + kFeatures;
    const double mass = std::max(weights[kBelow] - next[kBelow], 0.0);
    const double far_part = std::clamp(
        (weights[kAbove] - next[kAbove]) * stretches_[edge].per_width - next[kBelow], 0.0, mass);
    weights[kBelow] = std::exchange(below, far_part);
    weights[kAbove] = mass - far_part;
  }
  weights[kAbove] = std::exchange(weights[kBelow], below);
}

// Returns the line's size, to which tails and rounding are proportional.
double Smoother::Describe(const double* line, double* features) const {
  double below = line[0];
  double slope_below = 0;
  double largest = std::abs(below);
  double bends = 0;
  const auto describe_edge = [&](double above, double slope) {
    features[kBelow] = below;
    features[kAbove] = above;
    features[kKinkUp] = std::max(slope - slope_below, 0.0);
    features[kJumpUp] = std::max(above - below, 0.0);
    features[kJumpDown] = std::max(below - above, 0.0);
    largest = std::max({largest, std::abs(below), std::abs(above)});
    bends += std::abs(above - below) + widest_reach_ * std::abs(slope - slope_below);
    features += kFeatures;
  };
  for (const Stretch& stretch : stretches_) {
    const double first = line[stretch.first_knot];
    const double last = stretch.per_width > 0 ? line[stretch.last_knot] : first;
    const double slope = (last - first) * stretch.per_width;
    double drop = last - line[stretch.last_knot];
    for (int k = stretch.first_knot; k < stretch.last_knot; ++k) {
      drop = std::max(drop, first + slope * (knots_[k] - knots_[stretch.first_knot]) - line[k]);
    }
    describe_edge(first - drop, slope);
    below = last - drop;
    slope_below = slope;
  }
  describe_edge(line[knots_.size() - 1], 0);
  return largest + bends;
}

void Smoother::Apply(const double* line, double* nodes, std::size_t stride) const {
  if (std::equal(line + 1, line + knots_.size(), line)) {
    for (std::size_t node = 0; node < node_count(); ++node) nodes[node * stride] = line[0];
    return;
  }
  thread_local std::vector<double> features;
  features.resize(edges_.size() * kFeatures + kBandBlock);
  std::fill(features.end() - kBandBlock, features.end(), 0);
  const double size = Describe(line, features.data());
  MultiplyBands(bands_, weights_.data(), features.data(), -neglected_ * size, nodes, stride);
}

}  // namespace fettle::abstraction
