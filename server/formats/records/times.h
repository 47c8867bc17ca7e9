// A column of times: dates, or numbers such as hours or cycles.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/formats/records/table.h"

namespace fettle::records {

struct Times {
  std::vector<double> values;              // By row. NaN where the cell is missing or bad.
  bool dated = false;                      // Then they are seconds since 1970 in UTC.
  std::optional<double> seconds_per_time;  // Where the header names a unit of time. Dated: 1.
};

// Where no row shows whether 03/04/2020 is in March or in April, that is an error. `peers` is that
// of `ReadNumbers`.
absl::StatusOr<Times> ReadTimes(const Table& table, int column, std::span<const int> peers,
                                BadRows& bad);

// One date or year by itself, in seconds since 1970.
absl::StatusOr<double> DateIn(std::string_view text, const ReadOptions& options);

// Whether most of the column's cells that are not missing are dates or numbers, by a sample.
bool HoldsTimes(const Table& table, int column);

}  // namespace fettle::records
