// Follows an asset by the filter of a discrete POMDP.

#pragma once

#include <memory>

#include "server/kinds/discrete/discrete_belief.h"

namespace fettle::server {

std::unique_ptr<Tracker> NewTracker(const DiscreteBeliefs& beliefs, DiscreteBelief belief);

}  // namespace fettle::server
