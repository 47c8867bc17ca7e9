// Random k-out-of-n systems, which nothing has been tuned to.

#pragma once

#include <cstdint>

#include "core/discrete/model.h"

namespace fettle {

// Each component is sound, worn or failed, and is left alone, replaced or inspected at each step.
// A penalty is due while fewer than `needed` of them work.
DiscreteModel RandomComponents(int components, int needed, std::uint64_t seed);

}  // namespace fettle
