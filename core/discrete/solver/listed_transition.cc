#include "core/discrete/solver/listed_transition.h"

#include <algorithm>
#include <utility>

namespace fettle {

ListedTransition::ListedTransition(ChanceRows rows, int next_states)
    : rows_(std::move(rows)), next_states_(next_states) {
  const std::size_t stride = WholeBlocks(next_states);
  if (rows_.rows() * stride > kBlock * rows_.entries().size()) return;
  dense_.resize(rows_.rows() * stride);
  for (int state = 0; state < rows_.rows(); ++state) {
    for (const Chance& to : rows_[state])
      dense_[state * stride + to.index] = static_cast<float>(to.weight);
  }
}

Window ListedTransition::Push(std::span<const Entry> belief, Scratch& scratch) const {
  const std::size_t stride = WholeBlocks(next_states_);
  if (scratch.first.size() < stride) scratch.first.resize(stride);
  float* const chances = scratch.first.data();
  if (!dense_.empty()) {
    SumRows({dense_.data(), stride, next_states_}, belief, /*add=*/false, chances);
    return {0, {chances, stride}};
  }
  int first = next_states_ - 1;
  int last = 0;
  for (const Entry& entry : belief) {
    const std::span<const Chance> row = rows_[entry.index];
    if (row.empty()) continue;
    first = std::min(first, row.front().index);
    last = std::max(last, row.back().index);
  }
  first = std::min(first, last) / kBlock * kBlock;
  const std::span<float> window(chances + first, chances + WholeBlocks(last + 1));
  std::ranges::fill(window, 0);
  for (const Entry& entry : belief) {
    for (const Chance& to : rows_[entry.index])
      chances[to.index] += entry.weight * static_cast<float>(to.weight);
  }
  return {first, window};
}

void ListedTransition::Pull(std::span<const double> next, std::span<double> sums,
                            Scratch& /*scratch*/) const {
  for (int state = 0; state < rows_.rows(); ++state)
    sums[state] += Expect(rows_[state], next.data());
}

}  // namespace fettle
