// Solves a chain's system by removing its states one by one: exact however slowly the chain mixes,
// and fast where it is thin, as a line, a tree or a grid is.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/iteration/chain.h"

namespace fettle {

// Gives up, returning false, after `max_work` operations, or when the chain has grown to
// `max_moves`, or when the budget runs out.
bool SolveByElimination(const Chain& chain, std::span<const double> right, std::int64_t max_work,
                        std::int64_t max_moves, Budget& budget, std::vector<double>& solution);

}  // namespace fettle
