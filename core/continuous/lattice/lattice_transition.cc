#include "core/continuous/lattice/lattice_transition.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "core/continuous/lattice/diagonal_matrix.h"

namespace fettle {
namespace {

using Blocks = DiagonalMatrix::Blocks;

// A replacement: every node leads to the same distribution.
class FreshStart final : public Transition {
 public:
  explicit FreshStart(const std::vector<Entry>& landing)
      : first_(landing.front().index / kBlock * kBlock),
        chances_(WholeBlocks(landing.back().index + 1) - first_) {
    for (const Entry& entry : landing) chances_[entry.index - first_] = entry.weight;
  }

  Window Push(std::span<const Entry> /*belief*/, Scratch& /*scratch*/) const override {
    return {first_, chances_};
  }

  void Pull(std::span<const double> next, std::span<double> sums,
            Scratch& /*scratch*/) const override {
    double expected = 0;
    for (std::size_t i = 0; i < std::min(chances_.size(), next.size() - first_); ++i)
      expected += chances_[i] * next[first_ + i];
    for (double& sum : sums) sum += expected;
  }

  bool forgets() const override { return true; }
  std::size_t bytes() const override { return chances_.size() * sizeof(float); }

 private:
  int first_;
  std::vector<float> chances_;
};

class BandedMove final : public Transition {
 public:
  explicit BandedMove(int nodes) : nodes_(nodes), blocks_(WholeBlocks(nodes) / kBlock) {}

  // `rows` holds the chances from each node.
  void AddPass(const SparseRows& rows) {
    passes_.push_back({DiagonalMatrix(rows), DiagonalMatrix(rows.Transposed(nodes_))});
  }

  // Only the blocks that the belief can reach are computed, or even cleared.
  Window Push(std::span<const Entry> belief, Scratch& scratch) const override {
    auto [input, output] = Prepare(scratch);
    Blocks support = {belief.front().index / kBlock, belief.back().index / kBlock + 1};
    Clear(input, support);
    for (const Entry& entry : belief) input[entry.index] = entry.weight;
    for (const Pass& pass : passes_) {
      const Blocks reached = pass.backward.Columns(support);
      const Blocks read = pass.forward.Reads(reached);
      Clear(input, {read.first, support.first});
      Clear(input, {support.last, read.last});
      pass.forward.Apply(input, reached, output);
      std::swap(input, output);
      support = reached;
    }
    const int first = support.first * kBlock;
    return {first, {input + first, input + std::ptrdiff_t{kBlock} * support.last}};
  }

  void Pull(std::span<const double> next, std::span<double> sums, Scratch& scratch) const override {
    auto [input, output] = Prepare(scratch);
    std::ranges::transform(next, input, ToFloatCost);
    for (const Pass& pass : std::views::reverse(passes_)) {
      pass.backward.Apply(input, {0, blocks_}, output);
      std::swap(input, output);
    }
    for (int node = 0; node < nodes_; ++node) sums[node] += input[node];
  }

  bool forgets() const override { return false; }

  std::size_t bytes() const override {
    std::size_t total = 0;
    for (const Pass& pass : passes_) total += pass.backward.bytes() + pass.forward.bytes();
    return total;
  }

 private:
  struct Pass {
    DiagonalMatrix backward;
    DiagonalMatrix forward;
  };

  // Two vectors, each with a spare block at both ends.
  std::pair<float*, float*> Prepare(Scratch& scratch) const {
    const std::size_t size = static_cast<std::size_t>(blocks_ + 2) * kBlock;
    if (scratch.first.size() < size) scratch.first.resize(size);
    if (scratch.second.size() < size) scratch.second.resize(size);
    return {scratch.first.data() + kBlock, scratch.second.data() + kBlock};
  }

  static void Clear(float* values, Blocks blocks) {
    if (blocks.first >= blocks.last) return;
    std::fill(values + std::ptrdiff_t{kBlock} * blocks.first,
              values + std::ptrdiff_t{kBlock} * blocks.last, 0);
  }

  int nodes_;
  int blocks_;
  std::vector<Pass> passes_;
};

// The axes of the next pass: one that no other waiting axis reads, or else all of them.
AxisSet ChoosePass(const Reduction& reduction, int action, AxisSet waiting) {
  AxisSet needed = 0;
  for (int axis = 0; axis < reduction.axes(); ++axis) {
    if (Has(waiting, axis)) needed |= reduction.AxesOfMove(action, axis) & ~(1U << axis);
  }
  const AxisSet free = waiting & ~needed;
  return free == 0 ? waiting : std::bit_floor(free);
}

// Adds the product of the bands of `axes` to the row.
void AddProduct(const Grid& grid, std::span<const Band> bands, AxisSet axes, int node, float chance,
                SparseRows& rows) {
  const int axis = std::countr_zero(axes);
  const AxisSet later = axes & (axes - 1);
  const Band& band = bands[axis];
  int target = node + (band.first - grid.IndexAlong(axis, node)) * grid.stride(axis);
  for (const float part : band.chances) {
    if (later == 0) {
      rows.Add(target, chance * part);
    } else {
      AddProduct(grid, bands, later, target, chance * part, rows);
    }
    target += grid.stride(axis);
  }
}

}  // namespace

std::unique_ptr<const Transition> BuildTransition(const Reduction& reduction, const Grid& grid,
                                                  int action, const std::vector<Landing>& landings,
                                                  double reach, Budget* budget,
                                                  std::size_t held_bytes) {
  AxisSet waiting = 0;
  for (int axis = 0; axis < grid.size(); ++axis) {
    if (!reduction.Stays(action, axis)) waiting |= 1U << axis;
  }
  std::array<Band, kMaxVariables> bands;
  const auto add_row = [&](int node, AxisSet axes, SparseRows& rows) {
    const Landing& landing = landings[node];
    for (int axis = 0; axis < grid.size(); ++axis) {
      if (Has(axes, axis))
        grid.axis(axis).Spread(landing.mean[axis], landing.sd[axis], reach, bands[axis]);
    }
    AddProduct(grid, bands, axes, node, 1, rows);
    rows.EndRow();
  };
  if (reduction.Forgets(action)) {
    SparseRows rows;
    add_row(0, waiting, rows);
    return std::make_unique<FreshStart>(std::vector(rows[0].begin(), rows[0].end()));
  }

  // The rows, their transpose and both as diagonals, with room for vectors to grow.
  constexpr std::size_t kPeakCopies = 6;
  auto move = std::make_unique<BandedMove>(grid.nodes());
  while (waiting != 0) {
    const AxisSet axes = ChoosePass(reduction, action, waiting);
    SparseRows rows;
    for (int node = 0; node < grid.nodes(); ++node) {
      add_row(node, axes, rows);
      if (budget == nullptr || node % 256 != 0) continue;
      if (budget->Spent() || !budget->Hold(held_bytes + move->bytes() + kPeakCopies * rows.bytes()))
        return nullptr;
    }
    move->AddPass(rows);
    waiting &= ~axes;
  }
  return move;
}

}  // namespace fettle
