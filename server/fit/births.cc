#include "server/fit/births.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "server/formats/records/columns.h"
#include "server/formats/records/times.h"

namespace fettle::server {

absl::StatusOr<std::optional<int>> FindBirthColumn(const records::Table& table,
                                                   const records::HistoryOptions& options) {
  records::Columns columns(table);
  for (const std::string& name : {options.unit, options.time, options.value, options.renewal}) {
    const absl::StatusOr<int> column = columns.Named("", name);
    if (!name.empty() && column.ok()) columns.Take(*column);
  }
  const absl::StatusOr<std::optional<int>> found = columns.Find(records::kStartRole);
  if (found.ok()) return *found;
  // Its own message names a flag that only an import has.
  return table.Error(
      "several columns, such as 'Built' and 'Installed', say when units were new; rename all but "
      "one");
}

absl::StatusOr<Births> ReadBirths(const records::Table& table, std::optional<int> column,
                                  records::Histories& histories) {
  if (!column) return Births();
  records::BadRows strict(table, false);
  const int peers[] = {histories.time_column};
  FETTLE_ASSIGN_OR_RETURN(const records::Times times, ReadTimes(table, *column, peers, strict));
  if (times.dated != histories.dated) {
    if (times.dated) return Births();  // Beside ages, a date says nothing that is needed.
    return table.Error(fmt::format("'{}' must hold dates, as '{}' does", table.header(*column).text,
                                   histories.time_header.text));
  }
  Births births(histories.size());
  for (int unit = 0; unit < histories.size(); ++unit) {
    std::optional<double>& birth = births[unit];
    for (const records::Entry& entry : histories.of(unit)) {
      const double time = times.values[entry.row];
      if (!std::isnan(time)) birth = std::min(birth.value_or(time), time);
    }
    if (birth && *birth > histories.of(unit).front().time) {
      FETTLE_RETURN_IF_ERROR(
          strict.Add(histories.of(unit).front().row, histories.time_column,
                     fmt::format("is before the unit's '{:.60}'; correct that, or leave it empty",
                                 table.header(*column).text)));
    }
  }
  records::Columns used(table);
  used.Take(*column, records::kStartRole.name);
  used.AddTo(histories.summary);
  return births;
}

}  // namespace fettle::server
