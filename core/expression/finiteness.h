// The search for a point of a box at which an expression is not finite.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/expression/interval.h"

namespace fettle {

// A point where the value is infinite or undefined, or one next to a pole. Interval bounds guide a
// bisection of bounded effort, so a pole between any sampled points is found too.
std::optional<std::vector<double>> FindNonFinitePoint(const Expression& expression,
                                                      std::span<const Interval> box);

}  // namespace fettle
