#include "core/base/simulation.h"

#include <fmt/core.h>

#include "core/base/errors.h"

namespace fettle {

absl::Status SimulateOptions::Validate() const {
  constexpr std::int64_t kMaxEpisodes = 1'000'000'000;
  if (episodes < 2 || episodes > kMaxEpisodes) {
    return FieldError("episodes", fmt::format("must be from 2 to {}", kMaxEpisodes));
  }
  if (limits.threads < 0) return FieldError("threads", "must not be negative");
  return absl::OkStatus();
}

absl::StatusOr<Simulation> Conclude(Simulation simulation, const SimulateOptions& options,
                                    const Budget& budget) {
  if (simulation.episodes < options.episodes) {
    simulation.stop_reason = budget.reason().value_or(StopReason::kCancelled);
  }
  if (simulation.episodes >= 2) return simulation;
  constexpr char kCause[] = "stopped before two episodes had ended";
  return simulation.stop_reason == StopReason::kCancelled ? absl::CancelledError(kCause)
                                                          : absl::DeadlineExceededError(kCause);
}

}  // namespace fettle
