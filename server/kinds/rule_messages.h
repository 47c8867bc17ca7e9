// Hard rules between the API and the core, for both kinds of POMDP.

#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/rules/cap.h"
#include "core/rules/spec.h"
#include "fettle/v1/policy.pb.h"
#include "fettle/v1/rules.pb.h"

namespace fettle::server {

// Turns lengths of time into steps of `model`, and a percentage into a chance. An error's path
// starts at `rules`.
absl::StatusOr<RulesSpec> ToSpec(const v1::Rules& rules, const v1::Model& model);

// `actions` are the model's names. A count of steps that no rule needs is dropped.
absl::StatusOr<Counters> CountersOf(const v1::Belief& belief, const Rules& rules,
                                    std::span<const std::string> actions);
void WriteCounters(const Counters& counters, std::span<const std::string> actions,
                   v1::Belief& belief);

// For a model with a cap: states the advised action's chance of failure, and if that is too great.
// Marks the values as unchecked unless they needed only a slight correction.
void WriteCap(const Rules& rules, const CapTerms& terms, int action, double chance,
              v1::Answer& answer);

// For a format that has no place for rules.
absl::Status ExpectNoRules(const Rules& rules);

}  // namespace fettle::server
