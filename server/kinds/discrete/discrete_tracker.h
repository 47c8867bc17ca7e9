// Follows an asset by the filter of a discrete POMDP.

#pragma once

#include <memory>
#include <optional>

#include "server/kinds/discrete/discrete_belief.h"

namespace fettle::server {

// `definition` is that from which the model was compiled.
absl::StatusOr<std::optional<int>> IdleOf(const v1::Model& definition,
                                          const DiscreteBeliefs& beliefs);

std::unique_ptr<Tracker> NewTracker(const DiscreteBeliefs& beliefs, std::optional<int> idle,
                                    DiscreteBelief belief);

}  // namespace fettle::server
