// The beliefs of one stage's nodes, laid out for the search for mixtures.

#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "core/pomdp/column_table.h"

namespace fettle {

// The nodes whose beliefs lie within one window of the states.
struct NodeTable {
  int first_state = 0;
  ColumnTable beliefs;
  std::vector<int> nodes;  // By column.
  Floats gains;            // By column: by how much the node's bound exceeds that of the corners.
};

// A narrow belief goes into a narrow table, which keeps the tables small and the searches local.
class NodeTables {
 public:
  explicit NodeTables(int states) : states_(states) {}

  // The table that it went into, as its last column. That table's address never changes.
  NodeTable& Add(int id, std::span<const Chance> belief);

  // Moves some of the others to new columns.
  void KeepOnly(const std::vector<bool>& needed);

  // By width and first state.
  const std::map<std::pair<int, int>, NodeTable>& all() const { return tables_; }

  int added() const { return added_; }
  std::size_t bytes() const { return bytes_; }

 private:
  int states_;
  std::map<std::pair<int, int>, NodeTable> tables_;
  int added_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace fettle
