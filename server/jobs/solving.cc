#include "server/jobs/solving.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "core/base/errors.h"

namespace fettle::server {
namespace {

// A solver that has no bound yet reports a value beyond this.
constexpr double kUnbounded = 1e100;

using Milestone = v1::Policy::Milestone;

template <typename Message>
Milestone MilestoneOf(const Message& message, double seconds) {
  Milestone milestone;
  milestone.set_seconds(seconds);
  milestone.set_value(message.value());
  if (message.has_lower()) milestone.set_lower(message.lower());
  if (message.has_upper()) milestone.set_upper(message.upper());
  return milestone;
}

}  // namespace

void ConvergenceLog::Add(Milestone milestone) {
  if (!milestones_.empty()) {
    milestone.set_seconds(std::max(milestone.seconds(), milestones_.rbegin()->seconds()));
  }
  milestones_.Add(std::move(milestone));
  if (milestones_.size() <= kMaxMilestones) return;
  const auto room = [&](int i) {
    return milestones_[i + 1].seconds() / milestones_[i - 1].seconds();
  };
  int tightest = kMaxMilestones - 1;
  for (int i = 1; i < kMaxMilestones; ++i) {
    if (room(i) < room(tightest)) tightest = i;
  }
  milestones_.DeleteSubrange(tightest, 1);
}

absl::StatusOr<PolicyEntry> SolveToPolicy(const ModelEntry& model, const std::string& id,
                                          const v1::SolveOptions& asked, std::size_t memory_bytes,
                                          const JobContext& job) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  ConvergenceLog log;
  const auto report = [&](const v1::Progress& progress) {
    if (progress.has_value() && std::abs(progress.value()) < kUnbounded)
      log.Add(MilestoneOf(progress, elapsed()));
    job.report(progress);
  };
  FETTLE_ASSIGN_OR_RETURN(Solution solution, model.compiled->Solve(Within(memory_bytes, asked),
                                                                   {job.pool, job.stop, report}));
  log.Add(MilestoneOf(solution.result, solution.result.seconds()));

  PolicyEntry policy = MakePolicyEntry(model, id, asked, std::move(solution));
  *policy.record.mutable_convergence() = log.milestones();
  policy.bytes += log.milestones().SpaceUsedExcludingSelfLong();
  return policy;
}

}  // namespace fettle::server
