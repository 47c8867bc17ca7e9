// Chooses which alpha-vectors of a stage to keep.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/pomdp/walk.h"

namespace fettle {

// Chooses few alphas that are, at each visit, within `slack` times its leeway of all the alphas.
// Earlier visits choose first. Returns for each alpha the visit that it was chosen for, or null;
// nothing if the budget runs out.
std::vector<const Visit*> Cover(const AlphaSet& alphas, std::span<const Visit* const> visits,
                                double slack, Budget& budget);

}  // namespace fettle
