// Proof that a row's bounds admit a distribution at every control, or a control where they do not.

#pragma once

#include <span>

#include "absl/status/status.h"
#include "core/imdp/controls/controlled_row.h"

namespace fettle::controls {

// `curvatures` has each bound's. Errors are those of `ControlledRow::Compile`.
absl::Status ValidateBounds(const ControlledRow& row, std::span<const Curvature> curvatures,
                            const RowNames& names);

}  // namespace fettle::controls
