// The one rule for chances that should sum to 1, and whose author may have rounded them.

#pragma once

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/base/sparse_rows.h"

namespace fettle {

// How far rounding may have moved a chance that is printed so: half a unit of its last digit. It is
// 0 for one decimal or none, where a miss is far more likely a slip, and for all but a plain
// number.
double RoundingOf(std::string_view text);

// Refuses what is negative or not finite. Subtraction's residue, as in 1 - 0.9 - 0.1, counts as 0.
absl::Status ValidateChance(double chance);

// Drops the zeros, and scales the rest to a sum of 1. `rounding` is the sum of `RoundingOf` them. A
// row that misses 1 by more is refused, with "the chances sum to ...".
absl::Status NormaliseRow(std::vector<Chance>& row, double rounding);

}  // namespace fettle
