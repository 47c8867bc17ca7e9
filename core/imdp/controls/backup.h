// The best control for one row, after Delimpaltadakis, Lahijanian, Mazo and Laurenti (2023).
//
// A planner that maximises gets the greatest, over the controls a, of
//
//   p . values - control_cost(a)
//
// with p nature's choice within the bounds at a. One that minimises gets the least, with the cost
// added instead.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/controls/controlled_row.h"

namespace fettle {

enum class ControlMethod {
  kDefault,
  kReference,  // The published algorithm: Ipopt on every pivot, from a cold start.
};

struct ControlBackupOptions {
  bool maximise = true;
  bool nature_helps = false;
  bool pay_control_cost = true;  // False where the value is a chance.
  double tolerance = 0;  // How far apart `value` and `bound` may stay. 0: as close as can be.
  ControlMethod method = ControlMethod::kDefault;
};

// Where a row's last backup ended, for the next to start from. Empty at first.
struct ControlMemory {
  std::vector<double> numbers;
};

struct ControlBackup {
  double value;  // What the control achieves.
  double bound;  // No control does better.
};

// Writes a control of the row's set to `control`. `values` has a finite value for each successor.
//
// Both results hold however the search ends. They are further apart than the tolerance only if the
// budget is spent, which long searches poll, or if rounding or the limit on branching forbids it.
// May run on many threads at once, each call with its own `memory` and `control`.
ControlBackup BackUpControls(const ControlledRow& row, std::span<const double> values,
                             const ControlBackupOptions& options, Budget& budget,
                             ControlMemory& memory, std::span<double> control);

}  // namespace fettle
