// Conversions between the API and the core that every kind of model shares.

#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/base/solve_options.h"
#include "fettle/v1/job.pb.h"

namespace fettle::server {

inline constexpr double kBytesPerMegabyte = 1e6;

// Validated. `pool` may be null where nothing will run.
absl::StatusOr<SolveOptions> FromProto(const v1::SolveOptions& options, WorkerPool* pool);

// Validated likewise.
absl::StatusOr<Limits> LimitsOf(const v1::SimulateOptions& options, WorkerPool* pool);

v1::StopReason ToProto(StopReason reason);
v1::Progress ToProto(const Progress& progress);

inline v1::Terms TermsOf(bool in_rewards) {
  return in_rewards ? v1::TERMS_REWARDS : v1::TERMS_COSTS;
}

// The API's counts have 32 bits, so that they are numbers in JSON. A larger one gives the largest.
std::uint32_t ToCount(std::int64_t count);

}  // namespace fettle::server
