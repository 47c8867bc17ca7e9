// The vector loops that backups spend their time in, on the widest instructions the CPU has.

#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <span>
#include <vector>

#include "core/base/sparse_rows.h"

namespace fettle {

// Rows are stored in whole blocks of this many floats, each on its own cache line.
inline constexpr int kBlock = 16;

constexpr int WholeBlocks(int count) { return (count + kBlock - 1) / kBlock * kBlock; }

using Floats =
    std::vector<float, boost::alignment::aligned_allocator<float, kBlock * sizeof(float)>>;

// The first `columns` columns of a matrix whose rows start `stride` floats apart, on blocks.
struct Rows {
  const float* data;
  std::size_t stride;
  int columns;
};

struct Least {
  float value;
  int column;
};

// Writes the weighted sum of the rows that `entries` name to `sum`, or adds it. Whole blocks are
// written.
void SumRows(const Rows& rows, std::span<const Entry> entries, bool add, float* sum);

// Adds `scale` times the weighted sum of the rows that `chances` name to `sums`. The rows follow
// each other, are as long as `sums`, and are numbered from `first_index`.
void AddRows(const double* rows, std::span<const Chance> chances, int first_index, double scale,
             std::span<double> sums);

// The least column of `SumRows`' sum, after `penalty` is added to it. The penalty must keep the
// columns past the last from winning, up to the end of the block.
Least LeastOfSum(const Rows& rows, std::span<const Entry> entries, const float* penalty);

// Appends the position of each value that is at most `limit`. The values may be read to the end of
// their last block.
void SelectAtMost(std::span<const float> values, float limit, std::vector<int>& positions);

// Lists the values that are above `floors` times the greatest, numbered from `first_index`, and
// scaled to a sum of 1. Returns how many, which is 0 if all are too small to scale. Both inputs are
// whole blocks, and `entries` has room for all.
int SelectSignificant(std::span<const float> values, const float* floors, int first_index,
                      Entry* entries);

// For each block b from `first` to before `last`, and each of its diagonals d from `starts[b]` to
// before `starts[b + 1]`, sums block d of `weights` times the floats at `input + sources[d]`, lane
// by lane, into block b of `output`.
struct Diagonals {
  const int* starts;
  const int* sources;
  const float* weights;
};
void ApplyDiagonals(const Diagonals& diagonals, int first, int last, const float* input,
                    float* output);

}  // namespace fettle
