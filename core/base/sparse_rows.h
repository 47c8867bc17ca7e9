// A sparse matrix, stored by rows.

#pragma once

#include <numeric>
#include <span>
#include <vector>

namespace fettle {

// One non-zero of a sparse vector.
template <typename Real>
struct Weighted {
  int index;
  Real weight;

  bool operator==(const Weighted&) const = default;
};

using Entry = Weighted<float>;    // For the vector kernels, which only choose.
using Chance = Weighted<double>;  // For whatever a bound rests on.

template <typename Real>
class SparseRowsOf {
 public:
  // Rows are written one after another: add a row's entries, then end it.
  void Add(int column, Real weight) { entries_.push_back({column, weight}); }
  void EndRow() { starts_.push_back(static_cast<int>(entries_.size())); }
  void Reserve(std::size_t entries) { entries_.reserve(entries); }

  int rows() const { return static_cast<int>(starts_.size()) - 1; }
  std::span<const Weighted<Real>> operator[](int row) const {
    return {entries_.data() + starts_[row], entries_.data() + starts_[row + 1]};
  }
  std::span<const Weighted<Real>> entries() const { return entries_; }
  std::size_t bytes() const {
    return entries_.size() * sizeof(Weighted<Real>) + starts_.size() * sizeof(int);
  }

  // Each row of the result is in order of column.
  template <typename To = Real>
  SparseRowsOf<To> Transposed(int columns) const {
    SparseRowsOf<To> result;
    result.starts_.assign(columns + 1, 0);
    for (const Weighted<Real>& entry : entries_) ++result.starts_[entry.index + 1];
    std::partial_sum(result.starts_.begin(), result.starts_.end(), result.starts_.begin());
    result.entries_.resize(entries_.size());
    std::vector<int> next = result.starts_;
    for (int row = 0; row < rows(); ++row) {
      for (const Weighted<Real>& entry : (*this)[row])
        result.entries_[next[entry.index]++] = {row, static_cast<To>(entry.weight)};
    }
    return result;
  }

  bool operator==(const SparseRowsOf&) const = default;

 private:
  template <typename>
  friend class SparseRowsOf;

  std::vector<int> starts_ = {0};
  std::vector<Weighted<Real>> entries_;
};

using SparseRows = SparseRowsOf<float>;
using ChanceRows = SparseRowsOf<double>;

}  // namespace fettle
