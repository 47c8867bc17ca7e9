// Serves a solve's alpha-vectors as a policy.

#pragma once

#include <memory>

#include "core/discrete/policy.h"
#include "core/discrete/solver/first_bounds.h"
#include "core/discrete/solver/parted_model.h"
#include "core/pomdp/stages.h"

namespace fettle {

// `at_start` is a lower bound on the cost from the model's first belief.
std::shared_ptr<const DiscretePolicy> NewAlphaPolicy(std::shared_ptr<const PartedModel> model,
                                                     std::shared_ptr<const Stages> stages,
                                                     CertainCosts corners, double at_start);

// What such a policy was made of. It lives in the policy.
struct AlphaPolicyParts {
  const PartedModel& model;
  const Stages& stages;
  const CertainCosts& corners;
  double at_start;
};

// `NewAlphaPolicy` must have made the policy.
AlphaPolicyParts AlphaPartsOf(const DiscretePolicy& policy);

}  // namespace fettle
