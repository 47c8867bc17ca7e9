// Writes discrete POMDPs and their policies in other tools' formats. Numbers are written so that
// they are read back exactly. What a format cannot hold is named in a warning.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/discrete/policy.h"

namespace fettle::server {

// SARSOP maximises whatever `values:` says, so costs are written as negative rewards. This comment
// has them read back as costs.
inline constexpr std::string_view kNegatedCosts = "# fettle: these rewards are negated costs";

struct Written {
  std::string text;
  std::vector<std::string> warnings;
};

// Refuses to write about `bytes`, if that is past the limit.
absl::Status CheckExportSize(double bytes, std::size_t memory_bytes);

// Each pair of an action and an inspection is one action there, numbered by action and then by
// inspection. The file has the model's optimum.
absl::StatusOr<Written> WritePomdp(const DiscreteModel& model, std::size_t memory_bytes);

// These two give the alpha-vectors of one step, in rewards, with the actions of `WritePomdp`.
absl::StatusOr<Written> WriteSarsopPolicy(const DiscretePolicy& policy, int step,
                                          std::size_t memory_bytes);
absl::StatusOr<Written> WriteAlphaFile(const DiscretePolicy& policy, int step,
                                       std::size_t memory_bytes);

// The likeliest part of the policy from the start, in Graphviz's language.
Written WritePolicyGraph(const DiscretePolicy& policy);

}  // namespace fettle::server
