// Condensation by selection: the few components of a dictionary whose sum, with positive weights
// and a constant, best matches a function at a set of probes.

#pragma once

#include <span>

#include "core/continuous/mixture/alpha.h"

namespace fettle::mixture {

// The fit minimises the sum over the probes of (error / tolerance)^2.
struct FitProblem {
  const MassTable& masses;  // Of the probes.
  std::span<const float> targets;
  std::span<const float> inverse_tolerances;  // 0 for a probe that is not to count.

  // One more probe, which is not in the table.
  std::span<const float> anchor_masses;
  float anchor_target = 0;
  float anchor_inverse_tolerance = 0;

  // The constant is at least this, and so is the whole sum, everywhere. A free constant would sink
  // far below the function, under a blanket of bumps with holes in it.
  float floor = 0;

  int selectable = 0;                // Only this many of the first components may be chosen.
  std::span<const Entry> suggested;  // Components to try first.
  int max_terms = 0;
};

// Thread-safe.
Terms FitSparse(const FitProblem& problem);

}  // namespace fettle::mixture
