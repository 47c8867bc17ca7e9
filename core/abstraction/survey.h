// What an expression does over all the states and controls of a system.

#pragma once

#include <optional>
#include <string>

#include "core/abstraction/model.h"

namespace fettle::abstraction {

// Both need only the model's variables and controls. A listed control takes only its values.

// Where the expression is not finite, as " at heat = 0.5, load = 1", or as nothing at all for a
// constant. The search's effort is limited.
std::optional<std::string> FindFault(const SystemModel& model, const Expression& expression);

// Bounds on all its values. They are infinite if a bisection of bounded effort finds no others.
Interval Extent(const SystemModel& model, const Expression& expression);

}  // namespace fettle::abstraction
