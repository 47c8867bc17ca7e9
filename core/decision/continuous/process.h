// A continuous POMDP, as forecasts, comparisons and plans see it.

#pragma once

#include <memory>

#include "core/continuous/policy.h"
#include "core/decision/process.h"

namespace fettle::decision {

// `policy` may be null. It and the model must outlive the process. `start` must have passed
// `AdmitBelief`.
std::unique_ptr<const Process> NewProcess(const ContinuousModel& model,
                                          const ContinuousPolicy* policy, Belief start);

// What the action and the inspection are expected to cost. The other parts are 0.
Costs PriceAt(const ContinuousModel& model, const Belief& belief, Step step);

}  // namespace fettle::decision
