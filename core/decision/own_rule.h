// Reads the rule that a user follows today against the model.

#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "core/decision/rule.h"

namespace fettle::decision {

struct OwnRule {
  Rule rule;  // Its watch has no scale and no threshold yet.
  const Outline::Probe* probe = nullptr;
  double seen = 0;  // The threshold, as `Asset::Look` would give it.
};

// Why no rule can be followed in this model, or nothing.
std::string WhyNoRule(const Outline& outline);

// An error's path is that of the API's `MaintenanceRule`.
absl::StatusOr<OwnRule> ReadOwnRule(const Outline& outline, const RuleSpec& spec);

// Puts the rule's watch, if it has one, on its probe's scale. Refuses if that is not clear.
absl::Status SetThreshold(std::span<const WearScale> scales, OwnRule& own);

}  // namespace fettle::decision
