// The flags whose values have a syntax of their own. Each function throws a `Failure`.

#pragma once

#include "client/cli/arguments.h"
#include "fettle/v1/job.pb.h"

namespace fettle::cli {

// From --belief, --state and --step.
v1::Belief BeliefOf(const Arguments& arguments);

// From --set, --horizon and --discount.
v1::ModelOverrides OverridesOf(const Arguments& arguments);

// Nothing was done, if it has no action.
v1::StepReport ReportOf(const Arguments& arguments);

v1::AbstractOptions AbstractOptionsOf(const Arguments& arguments);

}  // namespace fettle::cli
