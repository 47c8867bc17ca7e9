// The flags whose values have a syntax of their own. Each function throws a `Failure`.

#pragma once

#include "client/cli/arguments.h"

namespace fettle::cli {

// From --belief and --step.
v1::Belief BeliefOf(const Arguments& arguments);

// From --set, --horizon and --discount.
v1::ModelOverrides OverridesOf(const Arguments& arguments);

}  // namespace fettle::cli
