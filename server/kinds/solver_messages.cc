#include "server/kinds/solver_messages.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/errors.h"

namespace fettle::server {

absl::StatusOr<SolveOptions> FromProto(const v1::SolveOptions& options, WorkerPool* pool) {
  SolveOptions result{.method = options.method(), .seed = options.seed()};
  if (options.has_gap()) result.gap = options.gap();
  if (options.has_time_limit()) result.limits.seconds = options.time_limit();
  if (options.has_memory_limit()) {
    constexpr double kMoreThanAnyMachine = 1e18;
    const double bytes = std::ceil(options.memory_limit() * kBytesPerMegabyte);
    result.limits.memory_bytes =
        bytes > 0 ? static_cast<std::size_t>(std::min(bytes, kMoreThanAnyMachine)) : 0;
  }
  result.limits.threads = options.threads();
  result.limits.pool = pool;
  FETTLE_RETURN_IF_ERROR(result.Validate());
  return result;
}

absl::StatusOr<Limits> LimitsOf(const v1::SimulateOptions& options, WorkerPool* pool) {
  Limits limits{.threads = options.threads(), .pool = pool};
  if (options.has_time_limit()) limits.seconds = options.time_limit();
  FETTLE_RETURN_IF_ERROR(SolveOptions{.limits = limits}.Validate());
  return limits;
}

v1::StopReason ToProto(StopReason reason) {
  switch (reason) {
    case StopReason::kConverged:
      return v1::STOP_REASON_CONVERGED;
    case StopReason::kTimeLimit:
      return v1::STOP_REASON_TIME_LIMIT;
    case StopReason::kMemoryLimit:
      return v1::STOP_REASON_MEMORY_LIMIT;
    case StopReason::kResolutionLimit:
      return v1::STOP_REASON_RESOLUTION_LIMIT;
    case StopReason::kCancelled:
      return v1::STOP_REASON_CANCELLED;
  }
  return v1::STOP_REASON_UNSPECIFIED;
}

v1::Progress ToProto(const Progress& progress) {
  v1::Progress result;
  result.set_phase(progress.phase);
  result.set_value(progress.value);
  result.set_round(progress.round);
  result.set_backups(ToCount(progress.backups));
  return result;
}

std::uint32_t ToCount(std::int64_t count) {
  return std::min<std::int64_t>(count, std::numeric_limits<std::uint32_t>::max());
}

}  // namespace fettle::server
