// What an import reads of its table.

#pragma once

#include <optional>
#include <vector>

#include "server/fleet/bulk.h"
#include "server/formats/records/histories.h"

namespace fettle::server {

struct Sheet {
  const records::Table& table;
  Labeller labeller;
  records::Histories histories;
  std::optional<int> inspection_column;
  std::optional<int> action_column;
  bool tells_of_failures = false;  // Each row says whether the unit had failed.
  std::vector<double> sds;         // By row; NaN where there is none. Empty without such a column.
  std::vector<double> starts;      // Likewise.
  std::optional<double> start;     // Of all units, if the task gives it.
};

// `model`, if it is not null, says which words name actions.
absl::StatusOr<Sheet> ReadSheet(const records::Table& table, const v1::ImportTask& task,
                                const ModelEntry* model);

}  // namespace fettle::server
