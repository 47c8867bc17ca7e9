#include "core/imdp/controls/backup.h"

#include <algorithm>

#include "core/imdp/controls/pivots.h"
#include "core/imdp/controls/search.h"

namespace fettle {

ControlBackup BackUpControls(const ControlledRow& row, std::span<const double> values,
                             const ControlBackupOptions& options, Budget& budget,
                             ControlMemory& memory, std::span<double> control) {
  const ControlSet& set = row.controls();
  const bool reference = options.method == ControlMethod::kReference;

  // The memory holds the last point, and then the constraints' multipliers there.
  Coordinates start = set.default_point();
  if (memory.numbers.empty() || reference) {
    memory.numbers.assign(set.size() + set.domain().constraint_count, 0);
  } else {
    std::copy_n(memory.numbers.begin(), set.size(), start.begin());
  }

  thread_local controls::Pivots pivots;
  const controls::Maximum best =
      controls::FindMaximum(set.domain(), pivots.Build(row, values, options),
                            {.tolerance = options.tolerance, .plain = reference, .budget = &budget},
                            start, std::span(memory.numbers).subspan(set.size()));
  std::copy_n(best.point.begin(), set.size(), memory.numbers.begin());
  set.space().ToControl(best.point, control);
  const double sign = options.maximise ? 1 : -1;
  return {sign * best.value, sign * best.bound};
}

}  // namespace fettle
