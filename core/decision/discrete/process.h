// A discrete POMDP, as forecasts, comparisons and plans see it.

#pragma once

#include <memory>

#include "core/decision/process.h"
#include "core/discrete/policy.h"

namespace fettle::decision {

// `policy` may be null. It and the model must outlive the process.
std::unique_ptr<const Process> NewProcess(const DiscreteModel& model, const DiscretePolicy* policy,
                                          DiscreteBelief start);

// What the step is expected to cost. A table does not say what its costs are for: those of its idle
// action count as running costs, and what another action adds as that action's price.
Costs PriceAt(const DiscreteModel& model, const DiscreteBelief& belief, Step step);

}  // namespace fettle::decision
