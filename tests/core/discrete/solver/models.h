// Discrete models for tests, and their values by brute force.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/base/random.h"
#include "core/discrete/policy.h"

namespace fettle {

using Matrix = std::vector<std::vector<double>>;

// Leaves out the zeros.
ChanceRows ToRows(const Matrix& matrix);

// Listening costs 1 and is right 85% of the time. The tiger's door costs 100, the other earns 10.
DiscreteModel Tiger(double discount);

// Three hidden conditions at each of `ages` ages, which only the second action resets. Some models
// have an action that is not allowed everywhere, or a condition that is always seen.
DiscreteModel RandomModel(Random random, int ages, double discount, std::optional<int> horizon);

// Over the whole tree of choices and outcomes to the horizon: the optimal cost, or the policy's.
double BruteForce(const DiscreteModel& model, const DiscretePolicy* policy = nullptr);

}  // namespace fettle
