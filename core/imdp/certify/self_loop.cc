#include "core/imdp/certify/self_loop.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace fettle {
namespace {

constexpr int kMostSteps = 8;

// Newton's method on the amount by which a backup would change the value. That falls at least as
// fast as the least chance of leaving, which bounds the distance to its root.
std::optional<Enclosure> SolveRow(const Game& game, StateIndex state, RowIndex index,
                                  const double* values, const Tolerance& tolerance) {
  thread_local std::vector<StateIndex> positions;
  thread_local std::vector<double> relative;
  thread_local std::vector<Hop> moves;
  const IntervalRow row = game.rows().Row(index);
  positions.resize(row.size);
  std::iota(positions.begin(), positions.end(), 0);
  relative.resize(row.size);
  const IntervalRow by_position = {positions.data(), row.lower, row.upper, row.size, row.slack};
  const double discount = game.objective.discount;

  for (int i = 0; i < row.size; ++i) relative[i] = row.successors[i] != state;
  int pivot = kNoPivot;
  const Reply leaving =
      FindReply(by_position, {.values = relative.data(), .minimise = true}, pivot);
  const double least_slope = 1 - discount + discount * (leaving.value - leaving.rounding);
  if (!(least_slope > 0)) return std::nullopt;

  const Stakes stakes = StakesOf(game.model, game.objective, index, relative.data());
  double value = 0;
  for (int step = 0; step < kMostSteps; ++step) {
    for (int i = 0; i < row.size; ++i) {
      relative[i] = row.successors[i] == state ? 0 : values[row.successors[i]] - value;
    }
    const Reply reply = FindReply(by_position, stakes, pivot);
    if (IsHuge(reply.value)) return std::nullopt;
    const Enclosure change =
        AddCost(-(1 - discount) * value, AddCost(game.row_costs[index], Enclose(reply)));
    const double distance = std::max(-change.lower, change.upper) / least_slope;
    if (distance <= tolerance.At(value)) return AddCost(value, {-distance, distance});

    moves.clear();
    AppendReply(by_position, stakes, pivot, {}, moves);
    double slope = 1 - discount;
    for (const Hop& move : moves)
      slope += row.successors[move.to] == state ? 0 : discount * move.chance;
    value += std::midpoint(change.lower, change.upper) / std::max(slope, least_slope);
  }
  return std::nullopt;
}

}  // namespace

std::optional<SelfLoopValue> SolveSelfLoop(const Game& game, StateIndex state, const double* values,
                                           const Tolerance& tolerance) {
  SelfLoopValue best = {{kHuge, kHuge}, game.rows().first_row[state]};
  for (const RowIndex row : game.rows().RowsOf(state)) {
    if (game.model.ControlsOf(row) != nullptr) return std::nullopt;
    const std::optional<Enclosure> bounds = SolveRow(game, state, row, values, tolerance);
    if (!bounds) return std::nullopt;
    if (bounds->upper < best.bounds.upper) best.row = row;
    best.bounds = {std::min(best.bounds.lower, bounds->lower),
                   std::min(best.bounds.upper, bounds->upper)};
  }
  return best;
}

}  // namespace fettle
