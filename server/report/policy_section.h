// Chooses the pictures of a policy by its kind.

#pragma once

#include "core/base/budget.h"
#include "server/kinds/kind.h"
#include "server/report/findings.h"
#include "server/report/markup.h"

namespace fettle::report {

// The positions of the variables that a task names. Refuses what the model has no map over.
absl::StatusOr<std::vector<int>> AxesOf(const v1::ReportTask& task,
                                        const v1::ModelOutline& outline);

// Sets `condition` and what goes with it, for a continuous POMDP. The task's axes must be valid.
void FindCondition(const server::CompiledPolicy& policy, Findings& findings);

void AddPolicy(Element section, const server::CompiledPolicy& policy, const Findings& findings,
               const Limits& limits, std::stop_token stop);

}  // namespace fettle::report
