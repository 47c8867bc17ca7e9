// The alpha-functions that a solve starts from, which already make a usable policy.

#pragma once

#include "core/continuous/mixture/backup.h"

namespace fettle::mixture {

// A constant for each choice: about what making it at every step costs from the first belief. Looks
// less far ahead if the budget is spent.
Stage StartBlind(const Forecaster& forecaster, Budget& budget);

}  // namespace fettle::mixture
