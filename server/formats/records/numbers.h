// A column of numbers, with a decimal point or comma and any usual grouping of thousands.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/formats/records/table.h"

namespace fettle::records {

struct Numbers {
  std::vector<double> values;  // By row. NaN where the cell is missing or bad.
  std::string unit;            // The header's, or one that is typed in every cell.
};

// Where a column does not show whether 1,234 is near one or near a thousand, the other columns of
// numbers among `peers` may. If none does, that is an error. `with_words` lets a word pass
// as if it were missing.
absl::StatusOr<Numbers> ReadNumbers(const Table& table, int column, std::span<const int> peers,
                                    BadRows& bad, bool with_words = false);

// One number by itself, with a lone mark taken as decimal. Nothing if it is none, or has a unit.
std::optional<double> NumberIn(std::string_view text);

// Whether most of the column's cells that are not missing are numbers, by a sample.
bool HoldsNumbers(const Table& table, int column);

// Up to 200 cells that are not missing, from all over the column.
std::vector<std::string_view> SampleOf(const Table& table, int column);

}  // namespace fettle::records
