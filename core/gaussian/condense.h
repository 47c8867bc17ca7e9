// Condensation: fewer components for nearly the same mixture.
//
// Greedy merging by the bound of Runnalls (2007) on the Kullback-Leibler divergence that a merge
// causes. The mixture's mean and covariance never change.

#pragma once

#include "core/gaussian/gaussian.h"

namespace fettle {

// How the cost of a merge is counted.
enum class Merging {
  kByWeight,
  kPerWeight,  // Over the lighter component's weight, so that the far tails keep their shape.
};

// Merges until at most `max_components` are left, and beyond that while a merge costs no more than
// `tolerance`. The weights must sum to 1.
void Condense(int max_components, double tolerance, Mixture& mixture,
              Merging merging = Merging::kByWeight);

}  // namespace fettle
