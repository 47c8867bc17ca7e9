// The global maximum of an envelope over a domain, with proof.
//
// A convex envelope is tried at the vertices. Any other goes to best-first branch and bound, which
// for a concave one and no listed variables ends at its first box.

#pragma once

#include <span>

#include "core/imdp/controls/box_bounder.h"
#include "core/imdp/controls/domain.h"
#include "core/imdp/controls/envelope.h"

namespace fettle::controls {

struct Maximum {
  Coordinates point;
  double value;  // At `point`. Minus infinity if no point of the domain was found.
  double bound;  // No point has more, however the search ended.
};

// Starts from a point of the box, and from `multipliers`, one for each constraint, which it
// replaces with those at the maximum. Thread-safe.
Maximum FindMaximum(const Domain& domain, const Envelope& envelope, SearchOptions options,
                    const Coordinates& start, std::span<double> multipliers);

}  // namespace fettle::controls
