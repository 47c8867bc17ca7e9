// Value iteration without a horizon.
//
// If a side's surface lies at most e above the truth, a sweep's result lies at most discount * e
// above it. So if the sweep lowers no knot by more than r, then e is at most r / (1 - discount),
// whatever the surface was. That lets sweeps start from guesses.

#pragma once

#include <optional>

#include "core/abstraction/convolution/sweeper.h"

namespace fettle::abstraction {

// What it holds beside one plan and two pairs of surfaces.
double EndlessBytes(const SystemModel& model, const Resolution& resolution);

// The sweeper must be prepared. If the budget runs out, the result is the best sweep's, if any.
std::optional<Plan> IterateForEver(const Round& round, Sweeper& sweeper, Budget& budget);

}  // namespace fettle::abstraction
