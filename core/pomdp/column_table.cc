#include "core/pomdp/column_table.h"

#include <algorithm>
#include <utility>

namespace fettle {

// An odd number of blocks spreads a column over all of the cache's sets.
std::size_t ColumnTable::NextStride() const {
  constexpr std::size_t kLarge = 4 << 20;  // In bytes. Room to spare is then dear.
  const std::size_t blocks = stride_ / kBlock;
  return blocks == 0 ? kBlock : ((blocks + blocks / (bytes() < kLarge ? 2 : 4) + 2) | 1) * kBlock;
}

std::size_t ColumnTable::growth_bytes() const {
  return size_ < stride_ ? 0 : NextStride() * states_ * sizeof(float);
}

int ColumnTable::AddColumn() {
  if (size_ == stride_) {
    const std::size_t stride = NextStride();
    Floats grown(stride * states_);
    for (int state = 0; state < states_; ++state)
      std::copy_n(values_.data() + state * stride_, size_, &grown[state * stride]);
    values_ = std::move(grown);
    stride_ = stride;
  }
  return size_++;
}

std::vector<int> ColumnTable::KeepOnly(const std::vector<bool>& kept) {
  std::vector<int> origins(std::ranges::count(kept, true));
  std::vector<int> gaps;
  for (int column = 0, last = size_; column < origins.size(); ++column) {
    origins[column] = column;
    if (kept[column]) continue;
    do {
      origins[column] = --last;
    } while (!kept[last]);
    gaps.push_back(column);
  }
  for (int state = 0; state < states_; ++state) {
    for (const int gap : gaps) at(state, gap) = at(state, origins[gap]);
    std::fill_n(values_.data() + state * stride_ + origins.size(), size_ - origins.size(), 0);
  }
  size_ = static_cast<int>(origins.size());
  return origins;
}

}  // namespace fettle
