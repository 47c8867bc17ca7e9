// Ages that start again at each renewal, in a table that was sorted by age or shuffled. Its rows no
// longer say which life a reading is of, and on one clock they would tell a false history.

#pragma once

#include <span>
#include <vector>

#include "server/formats/records/renewals.h"

namespace fettle::records {

// Refuses a table whose readings show that. Each unit's lines are in order of time.
absl::Status CheckLivesApart(const Table& table, const std::vector<std::span<Line>>& units,
                             bool ratings);

}  // namespace fettle::records
