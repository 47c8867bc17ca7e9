// From a file's overlapping entries to the rows of a `DiscreteTable`.

#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "absl/status/status.h"
#include "core/base/sparse_rows.h"
#include "fettle/v1/discrete_pomdp.pb.h"

namespace fettle::server {

using TableRows = v1::DiscreteTable::Rows;

// One chance as a file gives it.
struct Cell {
  int column = 0;
  std::uint32_t order = 0;  // Of two in one column, the higher stands.
  double chance = 0;
  double rounding = 0;
};

// Leaves the cell that stands in each column, in order of column.
void KeepLatest(std::vector<Cell>& cells);

// Makes a row of cells that are in order of column, as `NormaliseRow` does.
absl::Status ToRow(std::span<const Cell> cells, std::vector<Chance>& row);

void Reserve(int rows, double chances, TableRows& table);
void Append(std::span<const Chance> row, TableRows& table);

// Reads a table's rows in any order. The table must outlive it.
class RowFinder {
 public:
  explicit RowFinder(const TableRows& table);

  // The sum over a row of each chance times `value(column)`.
  template <typename Value>
  double Expect(int row, const Value& value) const {
    double sum = 0;
    for (int i = starts_[row]; i < starts_[row + 1]; ++i) {
      sum += table_.chances(i) * value(table_.columns(i));
    }
    return sum;
  }

 private:
  const TableRows& table_;
  std::vector<int> starts_;
};

// Adds to a table's `shows`, so that actions which see alike share one.
class ShowsPool {
 public:
  explicit ShowsPool(v1::DiscreteTable& table) : table_(table) {}

  // Returns its position.
  int Add(TableRows rows);

 private:
  v1::DiscreteTable& table_;
  std::unordered_multimap<std::size_t, int> by_hash_;
};

}  // namespace fettle::server
