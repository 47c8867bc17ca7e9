#include "core/imdp/nature.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/imdp/pivot_sums.h"

namespace fettle {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

double Sign(const Stakes& stakes) { return stakes.minimise ? 1 : -1; }

// What the successor at a position is worth, signed so that nature prefers the least.
double Worth(const IntervalRow& row, const Stakes& stakes, int position) {
  const double later = Sign(stakes) * stakes.discount * stakes.values[row.successors[position]];
  return stakes.entry_costs == nullptr ? later
                                       : later + Sign(stakes) * stakes.entry_costs[position];
}

// The worths of the whole row, in memory that the thread uses again.
const double* Worths(const IntervalRow& row, const Stakes& stakes) {
  thread_local std::vector<double> worths;
  if (worths.size() < row.size) worths.resize(row.size);
  double* const first = worths.data();
  if (stakes.entry_costs == nullptr) {
    const double scale = Sign(stakes) * stakes.discount;
    for (int i = 0; i < row.size; ++i) first[i] = scale * stakes.values[row.successors[i]];
  } else {
    for (int i = 0; i < row.size; ++i) first[i] = Worth(row, stakes, i);
  }
  return first;
}

}  // namespace

Reply FindReply(const IntervalRow& row, const Stakes& stakes, int& pivot) {
  if (row.size == 1) {
    pivot = 0;
    const double later = std::abs(stakes.values[row.successors[0]]);
    const double worth = Worth(row, stakes, 0);
    return {Sign(stakes) * worth, kEpsilon * (later + std::abs(worth))};
  }
  // Without slack any successor would do, and the likeliest loses least to rounding.
  if (pivot == kNoPivot) {
    pivot = static_cast<int>(std::max_element(row.lower, row.lower + row.size) - row.lower);
  }
  const double* worths = Worths(row, stakes);
  const PivotSums sums = SettlePivot(row, worths, pivot);
  const double spread = sums.above - sums.below;
  return {Sign(stakes) * (worths[pivot] + (sums.above + sums.below)),
          kEpsilon * std::abs(worths[pivot]) + row.mass_rounding() * spread};
}

void AppendReply(const IntervalRow& row, const Stakes& stakes, int pivot,
                 std::span<const int> tie_breaks, std::vector<Hop>& moves) {
  moves.resize(moves.size() + row.size);
  const std::span<Hop> reply = std::span(moves).last(row.size);
  for (int i = 0; i < row.size; ++i) reply[i] = {row.successors[i], row.lower[i]};
  if (row.slack == 0) return;

  thread_local std::vector<int> tied;
  tied.clear();
  const double* worths = Worths(row, stakes);
  double left = row.slack;
  for (int i = 0; i < row.size; ++i) {
    const double bounds[] = {row.lower[i], row.upper[i]};  // Indexed, since a branch would guess.
    reply[i].chance = bounds[worths[i] < worths[pivot]];
    left -= reply[i].chance - row.lower[i];
    if (worths[i] == worths[pivot]) tied.push_back(i);
  }
  if (!tie_breaks.empty()) {
    std::ranges::sort(tied, {}, [&](int i) { return tie_breaks[row.successors[i]]; });
  }
  for (const int i : tied) {
    if (left <= row.mass_rounding()) break;
    const double share = std::min(left, row.upper[i] - row.lower[i]);
    reply[i].chance += share;
    left -= share;
  }
}

std::vector<Hop> BestReply(const IntervalRow& row, const Stakes& stakes,
                           std::span<const int> tie_breaks) {
  int pivot = kNoPivot;
  FindReply(row, stakes, pivot);
  std::vector<Hop> moves;
  AppendReply(row, stakes, pivot, tie_breaks, moves);
  return moves;
}

}  // namespace fettle
