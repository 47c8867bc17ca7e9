// Condensation by selection: the few components of a dictionary, with weights that are not
// negative, whose sum with a free constant best matches a function at a set of probes.

#pragma once

#include <span>
#include <vector>

#include "core/continuous/mixture/alpha.h"

namespace fettle::mixture {

// The fit minimises the sum over the probes of (error / tolerance)^2.
struct FitProblem {
  std::span<const float> masses;  // By component, then by probe. Component 0 is the constant.
  std::span<const float> targets;
  std::span<const float> inverse_tolerances;  // 0 for a probe that only pads the table.
  // Falling below its floor counts again at a probe, with a tolerance of its own.
  std::span<const float> floors;
  std::span<const float> inverse_floor_tolerances;

  // One more probe, which is not in the table.
  std::span<const float> anchor_masses;
  float anchor_target = 0;
  float anchor_inverse_tolerance = 0;

  float least = 0, inverse_least_tolerance = 0;
  int selectable = 0;              // Only this many of the first components may be chosen.
  std::span<const int> suggested;  // Components to try first.
  int max_terms = 0;
};

// The constant is the first term. Thread-safe.
Terms FitSparse(const FitProblem& problem);

}  // namespace fettle::mixture
