// Checks a model's hard rules, and finds its idle action.

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/rules/rules.h"
#include "core/rules/spec.h"

namespace fettle {

inline constexpr std::string_view kOrderPrefix = "order-";

// Of the schedule: for each step of a horizon, and in all.
inline constexpr int kMaxRuleNodes = 5'000;
inline constexpr int kMaxRuleNodesInHorizon = 50'000;

// The action that is `named`, or else the only one that is free, if there is just one.
absl::StatusOr<std::optional<int>> FindIdle(std::string_view named,
                                            std::span<const std::string> actions,
                                            const std::function<bool(int)>& is_free);

// What the rules may speak of.
struct RuleSubjects {
  const std::map<std::string, double>& parameters;
  std::vector<std::string> actions;
  std::vector<std::string> inspections;
  std::vector<bool> sees;  // By inspection.
  std::optional<int> idle;
  std::optional<int> forced_action;
  std::optional<int> horizon;
  bool can_fail = false;
};

struct CompiledRules {
  Rules rules;
  // The names of the actions that the model must gain, each a copy of its idle action.
  std::vector<std::string> orders;
};

// An error's path starts at `rules`.
absl::StatusOr<CompiledRules> CompileRules(const RulesSpec& spec, const RuleSubjects& subjects);

// Each rule as a phrase for people.
std::vector<std::string> DescribeRules(const Rules& rules, std::span<const std::string> actions,
                                       std::span<const std::string> inspections);

}  // namespace fettle
