// A square matrix whose neighbouring rows have their entries on the same few diagonals, as the
// moves on a lattice do. A product with it is then plain vector arithmetic.

#pragma once

#include <vector>

#include "core/base/kernels.h"
#include "core/base/sparse_rows.h"

namespace fettle {

// Immutable and thread-safe.
class DiagonalMatrix {
 public:
  // The blocks from `first` to before `last`.
  struct Blocks {
    int first;
    int last;
  };

  explicit DiagonalMatrix(const SparseRows& rows);

  // Writes these blocks of the product. `input` must be finite for a block before its start, and
  // for one after its last.
  void Apply(const float* input, Blocks blocks, float* output) const;

  // The blocks that the rows of these blocks have entries in.
  Blocks Columns(Blocks rows) const;

  // The blocks of the input that `Apply` reads for these, which may go one past either end.
  Blocks Reads(Blocks rows) const;

  std::size_t bytes() const {
    return weights_.size() * sizeof(float) + sources_.size() * sizeof(int);
  }

 private:
  std::vector<int> starts_ = {0};
  std::vector<int> sources_;
  Floats weights_;
  std::vector<Blocks> columns_;  // By block of rows.
};

}  // namespace fettle
