// A sparse matrix, stored by rows.

#pragma once

#include <span>
#include <vector>

#include "core/base/kernels.h"

namespace fettle {

class SparseRows {
 public:
  // Rows are written one after another: add a row's entries, then end it.
  void Add(int column, float weight) { entries_.push_back({column, weight}); }
  void EndRow() { starts_.push_back(static_cast<int>(entries_.size())); }
  void Reserve(std::size_t entries) { entries_.reserve(entries); }

  int rows() const { return static_cast<int>(starts_.size()) - 1; }
  std::span<const Entry> operator[](int row) const {
    return {entries_.data() + starts_[row], entries_.data() + starts_[row + 1]};
  }
  std::size_t bytes() const {
    return entries_.size() * sizeof(Entry) + starts_.size() * sizeof(int);
  }

  // Each row of the result is in order of column.
  SparseRows Transposed(int columns) const;

 private:
  std::vector<int> starts_ = {0};
  std::vector<Entry> entries_;
};

}  // namespace fettle
