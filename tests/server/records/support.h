// Histories as text, so that tests can compare them.

#pragma once

#include <fmt/core.h>

#include <string>

#include "server/formats/records/histories.h"
#include "tests/support/matchers.h"

namespace fettle::records {

inline absl::StatusOr<Histories> HistoriesIn(std::string bytes, const HistoryOptions& options = {},
                                             const ReadOptions& read = {}) {
  const absl::StatusOr<Table> table = Table::Read("f.csv", std::move(bytes), read);
  return table.ok() ? ReadHistories(*table, options) : table.status();
}

// As "a: 0=1.5 2=renewal; b: 0=-". Dates are in days since 1970.
inline std::string Described(const Histories& histories) {
  std::string text;
  for (int unit = 0; unit < histories.size(); ++unit) {
    text += fmt::format("{}{}:", unit > 0 ? "; " : "", histories.units[unit]);
    for (const Entry& entry : histories.of(unit)) {
      text += fmt::format(" {}=", histories.dated ? entry.time / 86'400 : entry.time);
      if (entry.kind != Entry::Kind::kReading) {
        text += entry.kind == Entry::Kind::kRenewal ? "renewal" : "-";
      } else if (histories.ratings.empty()) {
        text += fmt::format("{}", entry.value);
      } else {
        text += histories.ratings[static_cast<int>(entry.value)];
      }
    }
  }
  return text;
}

// Or else the error's message.
inline std::string Read(std::string bytes, const HistoryOptions& options = {},
                        const ReadOptions& read = {}) {
  const absl::StatusOr<Histories> histories = HistoriesIn(std::move(bytes), options, read);
  return histories.ok() ? Described(*histories) : std::string(histories.status().message());
}

}  // namespace fettle::records
