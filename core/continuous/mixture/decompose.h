// Takes a model's function apart into simpler ones, each of which is easier to integrate.

#pragma once

#include <vector>

#include "core/continuous/state_function.h"

namespace fettle::mixture {

enum class Join { kSum, kGreatest, kLeast };

// Functions that give `function` when joined so: `2 * max(a, b) - 1` is the greatest of `2 * a - 1`
// and `2 * b - 1`. If it has no such form, itself alone.
std::vector<StateFunction> Decompose(const StateFunction& function, Join join, const Range& range);

}  // namespace fettle::mixture
