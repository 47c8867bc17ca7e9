// What a policy achieves, estimated from how its values disagree with themselves one step ahead.
//
// Let d(b) be the chosen action's cost plus the discounted expected value of the next belief, less
// the value of b. The policy costs its claim plus the expected discounted sum of d along its walks,
// since the values cancel. Where the fits are good d is small, and a few walks suffice.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/continuous/mixture/backup.h"
#include "core/continuous/mixture/sampling.h"

namespace fettle::mixture {

struct Audit {
  std::vector<double> offsets;  // By stage: what the values lack, on average.
  double standard_error = 0;    // Of the first.
  double gross_cost = 0;        // As in `Measurement`.
  double roughness = 0;
  std::vector<Visit> visits;
};

// The discounted number of steps.
double EffectiveLength(const ContinuousModel& model);

// `policy` must decide by `stages`. It is walked for about `steps` steps in all. Meaningless if the
// budget is spent.
Audit AuditPolicy(const Workspace& workspace, std::span<const Stage> stages,
                  const ContinuousPolicy& policy, int steps, std::uint64_t seed);

}  // namespace fettle::mixture
