// Ages that start again at each renewal. Only the order of the file's rows shows them.

#pragma once

#include <span>
#include <vector>

#include "server/formats/records/renewals.h"

namespace fettle::records {

// Makes such times run on, and returns whether there were any. Each unit's lines are in the file's
// order. It is an error if the rows leave it open.
absl::StatusOr<bool> RunClocksOn(const Table& table, const std::vector<std::span<Line>>& units);

}  // namespace fettle::records
