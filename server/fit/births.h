// When units were new, where the records have a column for it, such as "Installed".

#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "server/formats/records/histories.h"

namespace fettle::server {

// By unit, in the records' time. Empty if the records do not say.
using Births = std::vector<std::optional<double>>;

// The one that an import would take, among those that `options` does not name.
absl::StatusOr<std::optional<int>> FindBirthColumn(const records::Table& table,
                                                   const records::HistoryOptions& options);

// Each unit's earliest. The column is added to the summary if it is used.
absl::StatusOr<Births> ReadBirths(const records::Table& table, std::optional<int> column,
                                  records::Histories& histories);

}  // namespace fettle::server
