// The strategies that a policy is set beside, each tuned, or with the reason why it does not apply.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/budget.h"
#include "core/decision/rule.h"

namespace fettle::decision {

enum class Kind { kPolicy, kRunToFailure, kFixedAge, kPeriodic, kOwnRule, kWithoutRules };

// Its rules point into its scales, which a move keeps in place.
struct Baselines {
  struct Entry {
    Kind kind;
    Rule rule;
    std::string not_applicable;
  };

  std::vector<Entry> entries;
  std::vector<WearScale> scales;
  std::vector<std::string> warnings;
};

// Once the budget is spent, the result means nothing.
absl::StatusOr<Baselines> FindBaselines(const Process& process, const std::optional<RuleSpec>& own,
                                        const Lives& lives, std::uint64_t seed, Budget& budget);

}  // namespace fettle::decision
