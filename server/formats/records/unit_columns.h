// The columns that name a row's unit: one, or several such as a tag and a measuring point.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "server/formats/records/columns.h"

namespace fettle::records {

// The headers in the option `--unit`, which has commas between them unless it is one header.
std::vector<std::string_view> UnitHeadersIn(const Columns& columns, std::string_view option);

class UnitColumns {
 public:
  explicit UnitColumns(const Table& table) : table_(table) {}

  // As `Columns::Reserve` and `Columns::Require`.
  absl::Status Reserve(Columns& columns, std::string_view option);
  absl::Status Require(Columns& columns);

  const std::vector<int>& all() const { return columns_; }
  // The first that is empty in this row, or else the first.
  int EmptyAt(int row) const;

  // As `ReadUnits`, with a slash between the parts of a name.
  absl::StatusOr<Names> Read(Summary& summary) const;

  // The `spare` columns that may name measuring points. None if the option ends with ",none".
  std::vector<int> PossiblePoints(std::vector<int> spare) const;
  // Refuses two readings of a unit that one of `points` tells apart. Between different times, only
  // a header such as "CML" counts.
  absl::Status CheckSamePoint(std::span<const int> points, int row, int other,
                              bool same_time) const;

 private:
  const Table& table_;
  std::vector<int> columns_;
  bool pools_ = false;
};

}  // namespace fettle::records
