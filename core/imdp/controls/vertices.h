// The vertices of a domain.

#pragma once

#include "core/imdp/controls/domain.h"

namespace fettle::controls {

// Fills in `polytope`, `vertices` and `finite`. With listed
// variables, these are the vertices of the polytope at each combination of their values.
void ListVertices(Domain& domain);

}  // namespace fettle::controls
