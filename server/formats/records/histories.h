// Units' histories from a table: what was read and done, unit by unit and in order of time.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/formats/records/table.h"

namespace fettle::records {

enum class ValueKind {
  kEither,  // Ratings if most are not numbers.
  kNumbers,
  kRatings,
  kMixed,  // Numbers, and words whose readings have the value NaN.
};

struct HistoryOptions {
  // As `v1::HistoryColumns`.
  std::string unit;
  std::string time;
  std::string value;
  std::string renewal;
  std::string renewal_reading;

  ValueKind kind = ValueKind::kEither;
  bool clock_is_given = false;  // Then the readings cannot cast doubt on it.

  // The rest is for an import.
  bool keeps_going = false;  // A bad row goes to `Histories::refused`, and is no error.
  std::optional<int> failed_column;
  std::optional<int> action_column;
  std::function<bool(std::string_view action)> is_idle;  // Both are needed with `action_column`.
  std::function<bool(std::string_view action)> renews;
  std::vector<int> detail_columns;  // Rows that differ in one of these are not duplicates.
  std::vector<int> other_columns;   // These have other uses.
};

// A row gives one entry, or one for each thing that it reports.
struct Entry {
  enum class Kind : std::uint8_t {
    kReading,
    kMissing,  // The row has a time and nothing else.
    kRenewal,  // A new life starts here. Readings of the old part come before it.
    kFailure,  // Only with a `failed_column` or an `action_column`.
    kAction,   // Only with an `action_column`: one that does not renew.
  };

  double time;
  double value;  // Of a reading: its number, or its place among `Histories::ratings`.
  int row;       // Of the table.
  Kind kind;
};

struct Histories {
  int size() const { return static_cast<int>(units.size()); }
  // In order of time. A unit may have several readings at one time.
  std::span<const Entry> of(int unit) const {
    return std::span(entries).subspan(starts[unit], starts[unit + 1] - starts[unit]);
  }

  std::vector<std::string> units;  // Sorted, so that the order of the rows does not matter.
  std::vector<int> starts;         // Where each unit's entries start, and where the last's end.
  std::vector<Entry> entries;

  // Then times are seconds since 1970 in UTC, and a unit's age is not known before a renewal.
  // Otherwise they are as written, and go on counting through renewals.
  bool dated = false;
  std::optional<double> seconds_per_time;  // Where the header says "Hours" or the like. Dated: 1.
  Header time_header;
  Header value_header;

  // Empty for numbers. Sorted: by value if all are numbers, else by text in any letter case.
  std::vector<std::string> ratings;

  int unit_column = 0;
  int time_column = 0;
  int value_column = 0;
  std::optional<int> renewal_column;
  std::vector<BadRow> refused;
  Summary summary;
};

absl::StatusOr<Histories> ReadHistories(const Table& table, const HistoryOptions& options);

}  // namespace fettle::records
