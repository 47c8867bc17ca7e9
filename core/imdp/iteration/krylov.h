// Solves a chain's system by BiCGSTAB (van der Vorst, 1992): fast where the chain mixes well, even
// if it leaks slowly.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/iteration/chain.h"

namespace fettle {

// Writes the best solution that at most `max_steps` steps find. Returns its residual as a share of
// the right-hand side, stopping once that is under `goal`.
double SolveByKrylov(const Chain& chain, std::span<const double> right, int max_steps, double goal,
                     Budget& budget, std::vector<double>& solution);

}  // namespace fettle
