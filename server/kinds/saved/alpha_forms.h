// The policies that are made of alpha-vectors: a lattice's, and a discrete POMDP's.

#pragma once

#include "core/continuous/lattice/lattice_policy.h"
#include "server/kinds/saved/envelope.h"

namespace fettle::server {

void SaveLattice(const LatticePolicyParts& parts, saved::LatticePolicy& form);

absl::StatusOr<std::shared_ptr<const ContinuousPolicy>> RestoreLattice(
    std::shared_ptr<const ContinuousModel> model, const saved::LatticePolicy& form);

}  // namespace fettle::server
