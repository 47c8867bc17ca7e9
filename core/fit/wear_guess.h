// Rough estimates from straight lines through the readings, for a search to start from and to take
// its scales from.

#pragma once

#include "core/fit/wear.h"

namespace fettle::fit {

struct Guess {
  Wear wear;   // Each standard deviation is about as large as it could be, were it the only one.
  Wear small;  // Each is about where it begins to matter.
};

// `scale` gives the exponent and the reference.
Guess GuessWear(const Lives& lives, const Givens& givens, const Wear& scale);

// The value at which a power law's rate is stated: about where a life starts, if that is above 0.
double ChooseReference(const Lives& lives, const Givens& givens);

// The spread of the logarithms of the readings, over which an exponent shows.
double LogSpread(const Lives& lives);

}  // namespace fettle::fit
