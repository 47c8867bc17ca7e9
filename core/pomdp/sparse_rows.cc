#include "core/pomdp/sparse_rows.h"

#include <numeric>

namespace fettle {

SparseRows SparseRows::Transposed(int columns) const {
  SparseRows result;
  result.starts_.assign(columns + 1, 0);
  for (const Entry& entry : entries_) ++result.starts_[entry.index + 1];
  std::partial_sum(result.starts_.begin(), result.starts_.end(), result.starts_.begin());
  result.entries_.resize(entries_.size());
  std::vector<int> next = result.starts_;
  for (int row = 0; row < rows(); ++row) {
    for (const Entry& entry : (*this)[row])
      result.entries_[next[entry.index]++] = {row, entry.weight};
  }
  return result;
}

}  // namespace fettle
