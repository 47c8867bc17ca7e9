#include "core/continuous/lattice/diagonal_matrix.h"

#include <algorithm>
#include <limits>

namespace fettle {
namespace {

constexpr DiagonalMatrix::Blocks kNoBlocks = {std::numeric_limits<int>::max(), 0};

}  // namespace

DiagonalMatrix::DiagonalMatrix(const SparseRows& rows) {
  const int size = rows.rows();
  // The latest diagonal that starts at each column; a start may lie up to a block before the first.
  std::vector<int> latest(size + kBlock, -1);
  for (int first_row = 0; first_row < size; first_row += kBlock) {
    Blocks& columns = columns_.emplace_back(kNoBlocks);
    for (int lane = 0; lane < std::min(kBlock, size - first_row); ++lane) {
      for (const Entry& entry : rows[first_row + lane]) {
        int& diagonal = latest[entry.index - lane + kBlock];
        if (diagonal < starts_.back()) {
          diagonal = static_cast<int>(sources_.size());
          sources_.push_back(entry.index - lane);
          weights_.resize(weights_.size() + kBlock);
        }
        weights_[static_cast<std::size_t>(diagonal) * kBlock + lane] += entry.weight;
        columns = {std::min(columns.first, entry.index / kBlock),
                   std::max(columns.last, entry.index / kBlock + 1)};
      }
    }
    starts_.push_back(static_cast<int>(sources_.size()));
  }
  weights_.shrink_to_fit();
}

void DiagonalMatrix::Apply(const float* input, Blocks blocks, float* output) const {
  ApplyDiagonals({starts_.data(), sources_.data(), weights_.data()}, blocks.first, blocks.last,
                 input, output);
}

DiagonalMatrix::Blocks DiagonalMatrix::Columns(Blocks rows) const {
  Blocks all = kNoBlocks;
  for (int block = rows.first; block < rows.last; ++block) {
    all = {std::min(all.first, columns_[block].first), std::max(all.last, columns_[block].last)};
  }
  return all;
}

DiagonalMatrix::Blocks DiagonalMatrix::Reads(Blocks rows) const {
  const Blocks columns = Columns(rows);
  return {columns.first - 1, columns.last + 1};
}

}  // namespace fettle
