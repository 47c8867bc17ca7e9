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

}  // namespace fettle
