// What every simulator takes and reports, whatever the kind of model.

#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/base/budget.h"

namespace fettle {

struct SimulateOptions {
  std::int64_t episodes = 10'000;
  std::uint64_t seed = 0;
  Limits limits;

  absl::Status Validate() const;
};

struct Simulation {
  double mean = 0;  // In the model's own terms.
  double standard_error = 0;
  std::int64_t episodes = 0;  // Fewer than were asked for, if a limit stopped the run.
  double out_of_range = 0;    // The discounted share of steps spent outside the range.
  StopReason stop_reason = StopReason::kConverged;
};

// Adds the stop reason to the result of a run that has ended. With fewer than two episodes there is
// no result, but CANCELLED or DEADLINE_EXCEEDED.
absl::StatusOr<Simulation> Conclude(Simulation simulation, const SimulateOptions& options,
                                    const Budget& budget);

}  // namespace fettle
