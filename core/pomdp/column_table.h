// Vectors over the same states, side by side, a state to a row. Scoring all of them at a sparse
// belief is then a sum of a few rows.

#pragma once

#include <span>
#include <vector>

#include "core/base/kernels.h"

namespace fettle {

class ColumnTable {
 public:
  explicit ColumnTable(int states) : states_(states) {}

  int states() const { return states_; }
  int size() const { return size_; }
  int capacity() const { return static_cast<int>(stride_); }
  Rows rows() const { return {values_.data(), stride_, size_}; }
  float& at(int state, int column) { return values_[state * stride_ + column]; }
  float at(int state, int column) const { return values_[state * stride_ + column]; }

  // Returns its number. It starts as zeros.
  int AddColumn();

  // Removes the others. The last ones move into the gaps: returns each new place's old one.
  std::vector<int> KeepOnly(const std::vector<bool>& kept);

  std::size_t bytes() const { return values_.size() * sizeof(float); }

  // What the table takes besides while `AddColumn` grows it: 0 if there is room.
  std::size_t growth_bytes() const;

 private:
  std::size_t NextStride() const;

  int states_;
  int size_ = 0;
  std::size_t stride_ = 0;
  Floats values_;
};

// Rearranges a list that goes with the columns, after `KeepOnly`.
template <typename List>
void Rearrange(const std::vector<int>& origins, List& list) {
  for (std::size_t place = 0; place < origins.size(); ++place) {
    if (origins[place] != place) list[place] = std::move(list[origins[place]]);
  }
  list.erase(list.begin() + origins.size(), list.end());
}

}  // namespace fettle
