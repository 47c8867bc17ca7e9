// Conversions between the API and the core that every kind of model shares.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/errors.h"
#include "core/base/simulation.h"
#include "core/base/solve_options.h"
#include "fettle/v1/job.pb.h"
#include "fettle/v1/policy.pb.h"
#include "server/kinds/job_context.h"

namespace fettle::server {

inline constexpr double kBytesPerMegabyte = 1e6;

// A limit in MB as bytes; 0 unless it is above 0.
std::size_t BytesOf(double megabytes);

// Validated. `pool` may be null where nothing will run.
absl::StatusOr<SolveOptions> FromProto(const v1::SolveOptions& options, WorkerPool* pool);

// Validated likewise.
absl::StatusOr<SimulateOptions> FromProto(const v1::SimulateOptions& options, WorkerPool* pool);

// For the other kinds: refuses what only an interval MDP takes.
absl::Status RefuseIntervalOptions(const v1::SolveOptions& options);
absl::Status RefuseIntervalOptions(const v1::SimulateOptions& options);
absl::Status RefuseIntervalOptions(const v1::Query& query);

// Refuses a step at which nothing is decided.
absl::Status CheckStep(int step, std::optional<int> horizon);

// Puts the kind's field before an error's path, unless that is a parameter, which stands beside it.
absl::Status WithinKind(std::string_view kind, const absl::Status& error);

v1::StopReason ToProto(StopReason reason);
v1::Progress ToProto(const Progress& progress);
v1::Progress ToProto(const Simulation& so_far, const SimulateOptions& options);
v1::SolveResult::Check ToCheck(const Simulation& simulation);
v1::SimulateResult ToProto(const Simulation& simulation, v1::Terms terms);

// Calls `simulate(options, stop, on_progress)` for a job.
template <typename Simulate>
absl::StatusOr<Simulation> RunSimulation(const v1::SimulateOptions& sent, const JobContext& job,
                                         const Simulate& simulate) {
  FETTLE_ASSIGN_OR_RETURN(const SimulateOptions options, FromProto(sent, &job.pool));
  return simulate(options, job.stop,
                  [&](const Simulation& so_far) { job.report(ToProto(so_far, options)); });
}

inline v1::Terms TermsOf(bool in_rewards) {
  return in_rewards ? v1::TERMS_REWARDS : v1::TERMS_COSTS;
}

// The API's counts have 32 bits, so that they are numbers in JSON. A larger one gives the largest.
std::uint32_t ToCount(std::int64_t count);

}  // namespace fettle::server
