// The episodes of a discrete POMDP's forecast. With no action it is exact. Under a policy only the
// results of inspections are left to chance: each step adds its belief's own chances and costs.

#pragma once

#include <memory>

#include "core/decision/discrete/asset.h"

namespace fettle::decision {

std::unique_ptr<Seer> NewSeer(const DiscreteSetting& setting, const Course& course,
                              const Halted& halted);

}  // namespace fettle::decision
