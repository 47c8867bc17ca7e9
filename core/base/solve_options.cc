#include "core/base/solve_options.h"

#include "core/base/errors.h"

namespace fettle {

absl::Status SolveOptions::Validate() const {
  if (gap && !(*gap > 0 && *gap < 1)) return FieldError("gap", "must be above 0 and below 1");
  if (!(limits.seconds > 0)) return FieldError("time_limit", "must be above 0");
  if (limits.memory_bytes == 0) return FieldError("memory_limit", "must be above 0");
  if (limits.threads < 0) return FieldError("threads", "must not be negative");
  return absl::OkStatus();
}

}  // namespace fettle
