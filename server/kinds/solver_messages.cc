#include "server/kinds/solver_messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/errors.h"

namespace fettle::server {
namespace {

absl::Status RefuseIfSet(std::string_view field, bool set) {
  return set ? FieldError(field, "only an interval MDP takes this") : absl::OkStatus();
}

}  // namespace

std::size_t BytesOf(double megabytes) {
  constexpr double kMoreThanAnyMachine = 1e18;
  const double bytes = std::ceil(megabytes * kBytesPerMegabyte);
  return bytes > 0 ? static_cast<std::size_t>(std::min(bytes, kMoreThanAnyMachine)) : 0;
}

absl::StatusOr<SolveOptions> FromProto(const v1::SolveOptions& options, WorkerPool* pool) {
  SolveOptions result{.method = options.method(), .seed = options.seed()};
  if (options.has_gap()) result.gap = options.gap();
  if (options.has_time_limit()) result.limits.seconds = options.time_limit();
  if (options.has_memory_limit()) result.limits.memory_bytes = BytesOf(options.memory_limit());
  result.limits.threads = options.threads();
  result.limits.pool = pool;
  FETTLE_RETURN_IF_ERROR(result.Validate());
  return result;
}

absl::StatusOr<SimulateOptions> FromProto(const v1::SimulateOptions& options, WorkerPool* pool) {
  SimulateOptions result{.seed = options.seed(),
                         .limits = {.threads = options.threads(), .pool = pool}};
  if (options.has_episodes()) result.episodes = options.episodes();
  if (options.has_time_limit()) result.limits.seconds = options.time_limit();
  FETTLE_RETURN_IF_ERROR(SolveOptions{.limits = result.limits}.Validate());
  FETTLE_RETURN_IF_ERROR(result.Validate());
  return result;
}

absl::Status RefuseIntervalOptions(const v1::SolveOptions& options) {
  FETTLE_RETURN_IF_ERROR(RefuseIfSet("property", !options.property().empty()));
  return RefuseIfSet("optimistic", options.optimistic());
}

absl::Status RefuseIntervalOptions(const v1::SimulateOptions& options) {
  return RefuseIfSet("random_nature", options.random_nature());
}

absl::Status RefuseIntervalOptions(const v1::Query& query) {
  return RefuseIfSet("with_distribution", query.with_distribution());
}

absl::Status CheckStep(int step, std::optional<int> horizon) {
  if (step < 0) return FieldError("step", "must not be negative");
  if (!horizon || step < *horizon) return absl::OkStatus();
  return FieldError(
      "step",
      fmt::format("must be below the horizon of {}, after which nothing is decided", *horizon));
}

absl::Status WithinKind(std::string_view kind, const absl::Status& error) {
  const bool outside = FieldOf(error).value_or("").starts_with("parameters");
  return outside ? error : WithinField(kind, error);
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
  if (progress.lower) result.set_lower(*progress.lower);
  if (progress.upper) result.set_upper(*progress.upper);
  result.set_round(progress.round);
  result.set_backups(ToCount(progress.backups));
  return result;
}

v1::Progress ToProto(const Simulation& so_far, const SimulateOptions& options) {
  v1::Progress progress;
  progress.set_phase("simulating");
  progress.set_value(so_far.mean);
  progress.set_fraction(static_cast<double>(so_far.episodes) / options.episodes);
  return progress;
}

v1::SolveResult::Check ToCheck(const Simulation& simulation) {
  v1::SolveResult::Check check;
  check.set_mean(simulation.mean);
  check.set_standard_error(simulation.standard_error);
  check.set_episodes(ToCount(simulation.episodes));
  return check;
}

v1::SimulateResult ToProto(const Simulation& simulation, v1::Terms terms) {
  v1::SimulateResult result;
  result.set_mean(simulation.mean);
  result.set_standard_error(simulation.standard_error);
  result.set_terms(terms);
  result.set_episodes(ToCount(simulation.episodes));
  result.set_stop_reason(ToProto(simulation.stop_reason));
  return result;
}

std::uint32_t ToCount(std::int64_t count) {
  return std::min<std::int64_t>(count, std::numeric_limits<std::uint32_t>::max());
}

}  // namespace fettle::server
