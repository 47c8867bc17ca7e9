#include "core/abstraction/convolution/table.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "core/abstraction/convolution/chunks.h"
#include "core/base/numbers.h"

namespace fettle::abstraction {
namespace {

constexpr std::size_t kValuesPerChunk = 1 << 16;

// Relative to the sizes involved, more than all levels and one reading lose to rounding.
constexpr double kRounding = 1e-13;

// A parabola across a whole axis has a second derivative of 8 times its range, per squared width.
constexpr double kUsualTurns = 20;

// A window's nodes along one axis. The outer two are replaced by the window's ends.
struct Cut {
  int count;
  int block;  // How many values lie between two of them, once gathered.
  std::size_t stride;
  double from;  // The window's ends, as shares of the first and the last interval.
  double to;
  double rise;    // Summed over the window's edges along this axis.
  double* tilts;  // By node: the plane's height.
};

// These go through the `kLeft` axes from `cut` on.

template <int kLeft>
[[gnu::always_inline]] inline void Gather(const Cut* cut, const double* source, double* values) {
  const int last = cut->count - 1;
  const double from = cut->from;
  const double to = cut->to;
  if constexpr (kLeft == 1) {
    for (int i = 1; i < last; ++i) values[i] = source[i];
    values[0] = (1 - from) * source[0] + from * source[1];
    values[last] = (1 - to) * source[last - 1] + to * source[last];
  } else {
    const int block = cut->block;
    for (int i = 0; i <= last; ++i) {
      Gather<kLeft - 1>(cut + 1, source + i * cut->stride, values + i * block);
    }
    double* const end = values + last * block;
    for (int k = 0; k < block; ++k) {
      const double low_end = (1 - from) * values[k] + from * values[k + block];
      end[k] = (1 - to) * end[k - block] + to * end[k];
      values[k] = low_end;
    }
  }
}

template <int kLeft>
[[gnu::always_inline]] inline double SumCorners(Cut* cut, const double* values) {
  if constexpr (kLeft == 0) {
    return *values;
  } else {
    const double low = SumCorners<kLeft - 1>(cut + 1, values);
    const double high = SumCorners<kLeft - 1>(cut + 1, values + (cut->count - 1) * cut->block);
    cut->rise += high - low;
    return low + high;
  }
}

struct Extremes {
  double least;
  Interval heights;  // Above the plane.
};

template <int kLeft>
[[gnu::always_inline]] inline Extremes FindExtremes(const Cut* cut, const double* values) {
  if constexpr (kLeft == 0) {
    return {*values, {*values, *values}};
  } else {
    Extremes all = {kInfinity, {kInfinity, -kInfinity}};
    for (int i = 0; i < cut->count; ++i, values += kLeft == 1 ? 1 : cut->block) {
      const auto [least, heights] = FindExtremes<kLeft - 1>(cut + 1, values);
      all = {std::min(all.least, least),
             Hull(all.heights, {heights.low - cut->tilts[i], heights.high - cut->tilts[i]})};
    }
    return all;
  }
}

// Calls `task` with the number as a constant.
template <int kAxes = 1, typename Task>
void WithAxes(int axes, const Task& task) {
  if (axes == kAxes) return task(std::integral_constant<int, kAxes>());
  if constexpr (kAxes < kMaxAxes) WithAxes<kAxes + 1>(axes, task);
}

// A plane that follows the mean slope past the foot of a cliff dips far below the function there.
// So a slope that is much steeper than the first one from the low end gives way to that, unless it
// exceeds it by no more than is `usual` for a smooth function.
double Limit(double slope, double first_rise, double first_run, double usual) {
  constexpr double kSteeper = 3;
  const double first = first_run > 0 ? std::max(first_rise, 0.0) / first_run : kInfinity;
  const double allowed = kSteeper * first + usual;
  if (std::abs(slope) <= allowed) return slope;
  return std::copysign(first + (allowed - first) * allowed / std::abs(slope), slope);
}

double ShareOf(double x, double low, double high, double otherwise) {
  return high > low ? std::clamp((x - low) / (high - low), 0.0, 1.0) : otherwise;
}

}  // namespace

Table::Table(const std::vector<std::vector<double>>& nodes, std::vector<double> spans)
    : size_(static_cast<int>(nodes.size())) {
  for (const std::vector<double>& axis : nodes) {
    const std::size_t buckets = 2 * axis.size();
    Index& index = indexes_.emplace_back();
    index.per_width = buckets / (axis.back() - axis.front());
    for (std::size_t b = 0; b <= buckets; ++b) {
      const double x = axis.front() + b / index.per_width;
      index.buckets.push_back(std::lower_bound(axis.begin() + 1, axis.end() - 1, x) - axis.begin() -
                              1);
    }
  }
  AddLevel({.nodes = nodes});
  constexpr double kQuickSpan = 4;
  for (auto widest = std::ranges::max_element(spans); *widest > kQuickSpan;
       *widest /= 2, widest = std::ranges::max_element(spans)) {
    const int axis = widest - spans.begin();
    Level level = {axis, {}, levels_.back().nodes};
    std::vector<double>& kept = level.nodes[axis];
    const std::size_t last = kept.size() - 1;
    for (std::size_t k = 0; k <= (last + 1) / 2; ++k) kept[k] = kept[std::min(2 * k, last)];
    kept.resize((last + 1) / 2 + 1);
    AddLevel(std::move(level));
  }
}

void Table::AddLevel(Level level) {
  std::size_t stride = 1;
  for (int a = size_ - 1; a >= 0; --a) {
    level.strides[a] = std::exchange(stride, stride * level.nodes[a].size());
  }
  levels_.push_back(std::move(level));
}

bool Table::Prepare(double known_least, Budget& budget) {
  Interval range = {kInfinity, -kInfinity};
  std::mutex mutex;
  const auto measure = [&](std::size_t first, std::size_t last) {
    Interval part = {kInfinity, -kInfinity};
    for (const double x : std::span(values()).subspan(first, last - first))
      part = Hull(part, {x, x});
    const std::scoped_lock lock(mutex);
    range = Hull(range, part);
  };
  if (!ForEachChunk(levels_[0].size(), 4 * kValuesPerChunk, budget, measure)) return false;
  least_ = std::max(range.low, known_least);

  for (int a = 0; a < size_; ++a) {
    const std::vector<double>& nodes = levels_[0].nodes[a];
    indexes_[a].usual_turn =
        kUsualTurns * range.width() / std::pow(nodes.back() - nodes.front(), 2);
  }
  rounding_ = kRounding * std::max(-range.low, range.high);
  for (std::size_t l = 1; l < levels_.size(); ++l) {
    if (!Coarsen(levels_[l - 1], levels_[l], budget)) return false;
  }
  return true;
}

// Where a dropped node lies below the chord of its neighbours, both go down by as much.
bool Table::Coarsen(const Level& fine, Level& coarse, Budget& budget) {
  const std::vector<double>& nodes = fine.nodes[coarse.halved];
  const std::size_t kept = coarse.nodes[coarse.halved].size();
  const std::size_t inner = fine.strides[coarse.halved];
  const auto coarsen = [&](std::size_t first, std::size_t last) {
    for (std::size_t row = first; row < last; ++row) {
      const std::size_t k = std::min(row % kept * 2, nodes.size() - 1);
      const double* const source = &fine.values[(row / kept * nodes.size() + k) * inner];
      double* const target = &coarse.values[row * inner];
      std::copy_n(source, inner, target);
      for (const std::size_t low : {k - 2, k}) {
        if (k % 2 == 1 || low > k || low + 2 >= nodes.size()) continue;
        const double share = ShareOf(nodes[low + 1], nodes[low], nodes[low + 2], 0);
        const double* const ends = source - (k - low) * inner;
        for (std::size_t i = 0; i < inner; ++i) {
          const double chord = (1 - share) * ends[i] + share * ends[i + 2 * inner];
          target[i] = std::min(target[i], source[i] - (chord - ends[i + inner]));
        }
      }
    }
  };
  return GrowTo(coarse.size(), coarse.values, budget) &&
         ForEachChunk(coarse.size() / inner, kValuesPerChunk / inner, budget, coarsen);
}

// The last node below `x`, but neither before the first node nor the last one itself.
inline int Table::LastBelow(int axis, double x) const {
  const std::vector<double>& nodes = levels_[0].nodes[axis];
  const Index& index = indexes_[axis];
  const double bucket =
      (std::clamp(x, nodes.front(), nodes.back()) - nodes.front()) * index.per_width;
  int node = index.buckets[static_cast<int>(bucket)];
  const int last = static_cast<int>(nodes.size()) - 2;
  // The usual step is taken without a branch, which could not be predicted.
  node = std::min(node + static_cast<int>(nodes[node + 1] < x), last);
  while (nodes[node] >= x && node > 0) --node;
  while (nodes[node + 1] < x && node < last) ++node;
  return node;
}

Floor Table::FloorOver(const Window& window, int wanted_nodes, bool gentle) const {
  Floor floor = {least_, least_};
  WithAxes(size_, [&](auto axes) {
    std::array<int, axes> firsts;
    std::array<int, axes> lasts;
    for (int a = 0; a < axes; ++a) {
      const std::vector<double>& nodes = levels_[0].nodes[a];
      const Interval side = window.sides[a];
      const bool free = window.pinned[a] < 0;
      firsts[a] = free ? LastBelow(a, side.low) : window.pinned[a];
      lasts[a] = (free ? LastBelow(a, side.high) : firsts[a]) + 1;
      // A side that ends on a jump takes in both of its values.
      while (free && lasts[a] + 1 < nodes.size() && nodes[lasts[a]] <= side.high) ++lasts[a];
    }
    const Level* level = levels_.data();
    for (;; ++level) {
      double count = 1;
      for (int a = 0; a < axes; ++a) count *= lasts[a] - firsts[a] + 1;
      floor.nodes = static_cast<int>(std::min<double>(count, kMostNodesRead + 1));
      if (floor.nodes <= wanted_nodes || level == &levels_.back()) break;
      const int halved = level[1].halved;
      firsts[halved] /= 2;
      lasts[halved] = (lasts[halved] + 1) / 2;
    }
    if (floor.nodes > kMostNodesRead) return;

    thread_local std::vector<double> scratch;
    if (scratch.size() < 2 * floor.nodes) scratch.resize(2 * floor.nodes);
    double* const values = scratch.data();
    std::array<Cut, axes> cuts;
    const double* source = level->values.data();
    double* tilts = values + floor.nodes;
    for (int a = axes - 1, block = 1; a >= 0; --a) {
      const double* const nodes = level->nodes[a].data();
      const int count = lasts[a] - firsts[a] + 1;
      cuts[a] = {count,
                 std::exchange(block, block * count),
                 level->strides[a],
                 ShareOf(window.sides[a].low, nodes[firsts[a]], nodes[firsts[a] + 1], 0),
                 ShareOf(window.sides[a].high, nodes[lasts[a] - 1], nodes[lasts[a]], 1),
                 0,
                 std::exchange(tilts, tilts + count)};
      source += firsts[a] * level->strides[a];
    }
    Gather<axes>(cuts.data(), source, values);
    SumCorners<axes>(cuts.data(), values);

    const double* lowest = values;
    for (const Cut& cut : cuts) lowest += cut.rise < 0 ? (cut.count - 1) * cut.block : 0;
    double rounding = rounding_;
    for (int a = 0; a < axes; ++a) {
      const std::vector<double>& nodes = level->nodes[a];
      const Interval side = window.sides[a];
      const bool tilted = side.low >= nodes.front() && side.high <= nodes.back() &&
                          side.width() * indexes_[a].per_width > 1e-6;
      double slope = tilted ? cuts[a].rise / (side.width() * (1 << (axes - 1))) : 0;
      if (gentle && slope != 0) {
        const double first_rise = lowest[slope < 0 ? -cuts[a].block : cuts[a].block] - *lowest;
        const double first_run = slope < 0 ? side.high - std::max(nodes[lasts[a] - 1], side.low)
                                           : std::min(nodes[firsts[a] + 1], side.high) - side.low;
        slope = Limit(slope, first_rise, first_run, indexes_[a].usual_turn * side.width());
      }
      for (int i = 0; i < cuts[a].count; ++i) {
        cuts[a].tilts[i] =
            slope * (std::clamp(nodes[firsts[a] + i], side.low, side.high) - side.middle());
      }
      floor.slopes[a] = slope;
      rounding += kRounding * std::abs(slope) * std::max(-side.low, side.high);
    }
    const auto [least, heights] = FindExtremes<axes>(cuts.data(), values);
    floor.least = std::max(least_, least - rounding_);
    floor.base = heights.low - rounding;
    floor.bend = heights.width();
  });
  return floor;
}

}  // namespace fettle::abstraction
