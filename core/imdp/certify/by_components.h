// Solves an objective with neither horizon nor discount, where nothing makes iteration contract.
//
// First the graph decides the states whose value is 0, 1 or infinite. The rest are taken one
// strongly connected component at a time, from the end backwards, and each gets a certificate for
// both bounds: the leaver's first, and then the stayer's, with the loops that cost nothing
// collapsed.
//
// It takes a discount too. That pays where the components are small; and it bounds each value to a
// share of its own size, where plain iteration bounds all to the rounding of the largest.

#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "core/imdp/iteration/value_iteration.h"
#include "core/imdp/model_backup.h"

namespace fettle {

// The memory that it needs beside the backup's and the accelerator's.
std::size_t BytesByComponents(const RowTable& rows);

// Refuses a total that is not defined. If the budget runs out, the bounds still hold.
absl::StatusOr<IntervalPlan> SolveByComponents(ModelBackup& backup, const IterationOptions& options,
                                               Budget& budget);

}  // namespace fettle
