// Serves a discrete POMDP that has hard rules, by a policy of a model that has none.
//
// That model's state holds the schedule's node beside the rating, so its bounds are those of the
// model with its rules that keep time. A cap is put on top, as core/rules/cap.h describes, and then
// no bound is proven.

#pragma once

#include <memory>

#include "core/discrete/policy.h"
#include "core/rules/cap.h"

namespace fettle {

// About what `PlainModel` needs.
double PlainModelBytes(const DiscreteModel& model);

// The model without rules, in which a failure costs `price` more. Stored policies rest on how it
// numbers states and actions.
std::shared_ptr<const DiscreteModel> PlainModel(const DiscreteModel& model, double price);

// `plain` is a policy of `PlainModel(*model, terms.price)`. The result has no plans to export.
std::shared_ptr<const DiscretePolicy> NewRuledPolicy(std::shared_ptr<const DiscreteModel> model,
                                                     std::shared_ptr<const DiscretePolicy> plain,
                                                     CapTerms terms);

// What such a policy was made of. Any other is its own plain policy.
struct RuledPolicyParts {
  const DiscretePolicy& plain;
  CapTerms terms;
};
RuledPolicyParts RuledPartsOf(const DiscretePolicy& policy);

}  // namespace fettle
