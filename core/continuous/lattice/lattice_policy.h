// The policy of a lattice's alpha-vectors: it lays the belief onto the nodes and looks one step
// ahead, which gives every alternative a value of its own.

#pragma once

#include <memory>

#include "core/continuous/lattice/lattice.h"
#include "core/continuous/policy.h"
#include "core/pomdp/lookahead.h"

namespace fettle {

std::shared_ptr<const ContinuousPolicy> NewLatticePolicy(
    std::shared_ptr<const ContinuousModel> model, std::shared_ptr<const Lattice> lattice,
    std::shared_ptr<const Stages> stages);

}  // namespace fettle
