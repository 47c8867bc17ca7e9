// The policy of a lattice's alpha-vectors: it lays the belief onto the nodes and looks one step
// ahead, which gives every alternative a value of its own.

#pragma once

#include <memory>
#include <optional>

#include "core/continuous/lattice/lattice.h"
#include "core/continuous/policy.h"
#include "core/pomdp/lookahead.h"

namespace fettle {

std::shared_ptr<const ContinuousPolicy> NewLatticePolicy(
    std::shared_ptr<const ContinuousModel> model, std::shared_ptr<const Lattice> lattice,
    std::shared_ptr<const Stages> stages);

// What such a policy was made of. It lives in the policy.
struct LatticePolicyParts {
  const Lattice& lattice;
  const Stages& stages;
};

// Nothing, if another method made the policy.
std::optional<LatticePolicyParts> LatticePartsOf(const ContinuousPolicy& policy);

}  // namespace fettle
