// Sets a policy beside the usual ways of maintaining an asset, on common random numbers.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/decision/baselines.h"
#include "core/decision/estimate.h"

namespace fettle::decision {

struct CompareOptions {
  std::optional<RuleSpec> own_rule;
  std::optional<std::int64_t> episodes;
  std::uint64_t seed = 0;
  Limits limits;
};

struct Comparison {
  struct Row {
    Kind kind = Kind::kPolicy;
    std::string not_applicable;
    std::optional<RuleSpec> rule;
    Spend cost;
    std::optional<Estimate> extra_cost;  // Over the policy's.
    std::optional<Estimate> saving;      // That, as a share of its own.
    double cost_per_step = 0;
    std::optional<double> share_over_cap;
  };

  std::vector<Row> rows;      // In the order of `Kind`.
  std::int64_t episodes = 0;  // Of the policy. By default, rules get more.
  StopReason stop_reason = StopReason::kConverged;
  std::vector<std::string> warnings;
};

// The phase, and how much of it is done.
using OnCompareProgress = std::function<void(std::string_view, double)>;

// Refuses at once what `Compare` would refuse.
absl::Status ValidateCompare(const Outline& outline, const CompareOptions& options);

// Both processes have a policy, and start from the first belief. `without_rules` may be null. The
// result depends on the seed, and not on the number of threads. Stopped before there is anything to
// tell, it gives CANCELLED, DEADLINE_EXCEEDED or RESOURCE_EXHAUSTED.
absl::StatusOr<Comparison> Compare(const Process& process, const Process* without_rules,
                                   const CompareOptions& options, std::stop_token stop,
                                   const OnCompareProgress& on_progress);

}  // namespace fettle::decision
