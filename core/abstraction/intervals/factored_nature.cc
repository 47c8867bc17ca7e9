#include "core/abstraction/intervals/factored_nature.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/imdp/nature.h"
#include "core/imdp/pivot_sums.h"

namespace fettle::abstraction {
namespace {

constexpr int kLanes = 8;
constexpr std::size_t kBytesPerEntry = 160;

// Clearing so many sums takes about as long as finding one.
constexpr std::size_t kClearedPerSum = 200;
constexpr std::size_t kMaxSums = FactoredNature::kBytes / sizeof(double) / 16;

}  // namespace

WorthGrid::WorthGrid(std::vector<Axis> in_order, double worth_outside)
    : axes(std::move(in_order)), outside(worth_outside) {
  for (Axis& axis : axes) axis.stride = std::exchange(size, size * axis.slots());
  worths.assign(size + kLanes, outside);
}

double FactoredNature::LeastWorth(const Moves& moves) {
  Select(moves);
  return Sum(static_cast<int>(grid_.axes.size()) - 1, 0);
}

std::vector<Hop> FactoredNature::ReplyAlong(int axis, const Moves& moves) {
  std::size_t start = 0;
  for (int other = 0; other < grid_.axes.size(); ++other) {
    const auto& [variable, edges, stride] = grid_.axes[other];
    const auto slot = std::ranges::lower_bound(edges, moves[other].mean.middle()) - edges.begin();
    if (other != axis) start += stride * std::clamp<std::size_t>(slot, 1, edges.size() - 1);
  }
  const Row& row = RowFor(axis, moves[axis]);
  std::vector<int> positions(row.count);
  std::iota(positions.begin(), positions.end(), 0);
  std::vector<double> worths(row.count);
  for (const int i : positions) {
    worths[i] = grid_.worths[start + (row.chances.first + i) * grid_.axes[axis].stride];
  }
  IntervalRow bounds = row.bounds();
  bounds.successors = positions.data();
  bounds.size = row.count;
  std::vector<Hop> reply = BestReply(bounds, {.values = worths.data(), .minimise = true}, {});
  for (Hop& hop : reply) hop.to += row.chances.first;
  return reply;
}

FactoredNature::Row& FactoredNature::RowFor(int axis, const AxisMove& move) {
  Row*& found = row_by_move_[{axis, move.mean.low, move.mean.high, move.sd.low, move.sd.high}];
  if (found != nullptr) return *found;
  AxisChances chances = BoundChances(grid_.axes[axis].edges, move, reach_);
  const int count = chances.size();
  const double slack = 1 - std::reduce(chances.lower.begin(), chances.lower.end());
  const int padded = (count + kLanes - 1) / kLanes * kLanes;
  chances.lower.resize(padded);
  chances.upper.resize(padded);
  remembered_bytes_ += kBytesPerEntry + 2 * chances.lower.capacity() * sizeof(double);
  found = &rows_.emplace_back(std::move(chances), count, slack, count / 2);
  return *found;
}

void FactoredNature::Select(const Moves& moves) {
  if (remembered_bytes_ > kBytes / 4 * 3) {
    row_by_move_.clear();
    sums_by_rows_.clear();
    rows_.clear();
    sums_.clear();
    remembered_bytes_ = 0;
  }
  const int axes = static_cast<int>(grid_.axes.size());
  for (int axis = 0; axis < axes; ++axis) row_[axis] = &RowFor(axis, moves[axis]);
  for (int axis = 0; axis + 1 < axes; ++axis) {
    const std::size_t lines = grid_.size / grid_.axes[axis + 1].stride;
    std::size_t needed = 1;
    for (int outer = axis + 1; outer < axes; ++outer) needed *= row_[outer]->count;
    const void* inner = axis == 0 ? nullptr : known_[axis - 1];
    known_[axis] = nullptr;
    if (lines > std::min(kMaxSums, kClearedPerSum * needed) || (axis > 0 && inner == nullptr)) {
      continue;
    }
    Sums*& found = sums_by_rows_[{inner, row_[axis]}];
    if (found == nullptr) {
      found = &sums_.emplace_back(lines, std::numeric_limits<double>::quiet_NaN());
      remembered_bytes_ += kBytesPerEntry + lines * sizeof(double);
    }
    known_[axis] = found;
  }
}

// `line` numbers the slots of the outer axes, the nearest fastest.
double FactoredNature::Sum(int axis, std::size_t line) {
  Row& row = *row_[axis];
  const int slots = grid_.axes[axis].slots();
  const std::size_t start = line * slots + row.chances.first;
  if (axis == 0) return Settle(row, &grid_.worths[start]);

  std::vector<double>& terms = terms_[axis];
  terms.resize(row.chances.size());
  double* const known = known_[axis - 1] == nullptr ? nullptr : &(*known_[axis - 1])[start];
  for (int i = 0; i < row.count; ++i) {
    if (known != nullptr && !std::isnan(known[i])) {
      terms[i] = known[i];
      continue;
    }
    const int slot = row.chances.first + i;
    terms[i] = slot == 0 || slot == slots - 1 ? grid_.outside : Sum(axis - 1, start + i);
    if (known != nullptr) known[i] = terms[i];
  }
  return Settle(row, terms.data());
}

double FactoredNature::Settle(Row& row, const double* worths) {
  if (row.count == 1) return worths[0];
  const PivotSums sums = SettlePivot(row.bounds(), worths, row.pivot);
  return worths[row.pivot] + (sums.above + sums.below);
}

}  // namespace fettle::abstraction
