// The `lattice` backup: all alpha-functions share one grid, and the point-based engine improves
// them.

#pragma once

#include <memory>

#include "core/continuous/method.h"

namespace fettle {

// Whether a lattice as fine as the model needs is small enough to be the better method.
bool LatticeSuits(const ContinuousModel& model);

// Whether few enough variables matter for a lattice to be of any use.
bool LatticeIsPossible(const ContinuousModel& model);

std::unique_ptr<Method> NewLatticeMethod(std::shared_ptr<const ContinuousModel> model,
                                         const MethodOptions& options, Budget& budget);

}  // namespace fettle
