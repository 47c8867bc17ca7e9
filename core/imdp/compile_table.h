// Checks a model that is written as a table.

#pragma once

#include <memory>

#include "absl/status/status.h"
#include "core/imdp/compile_row.h"

namespace fettle {

// `controls` may be null. Paths start inside the table: a fault of one transition names
// `successors[i]`, and one of a whole row `successor_counts[i]`.
absl::Status CompileTable(TableSpec table, const std::shared_ptr<const ControlSet>& controls,
                          const std::map<std::string, double>& parameters, IntervalModel& model);

}  // namespace fettle
