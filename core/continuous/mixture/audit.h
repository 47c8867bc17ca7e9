// What a policy achieves, estimated from how its values disagree with themselves one step ahead.
//
// Let d(b) be the chosen step's cost plus the discounted expected value of the next belief, less
// the value of b. The policy costs its claim plus the expected discounted sum of d along its walks,
// since the values cancel. Where the fits are good d is small, and a few walks suffice.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/continuous/mixture/sampling.h"
#include "core/continuous/mixture/value_table.h"

namespace fettle::mixture {

struct Audit {
  std::vector<double> offsets;  // By step: what the values lack, on average.
  double cost = 0;              // From the first belief, with the offset.
  double standard_error = 0;
  double roughness = 0;  // The discounted sum of |d|, apart from the offsets.
  double scale = 0;      // The size of the cost, or more where gains and losses cancel.
};

// Thread-safe. Must not outlive the forecaster.
class Auditor {
 public:
  struct Result {
    Audit audit;
    std::vector<Visit> visits;
  };

  Auditor(std::shared_ptr<const ContinuousModel> model, const Forecaster& forecaster)
      : model_(std::move(model)), forecaster_(forecaster) {}

  // Walks about `steps` steps in all. The result means nothing if the budget is spent.
  Result Run(const std::shared_ptr<const ValueTable>& table, int steps, std::uint64_t seed,
             Budget& budget) const;

 private:
  std::shared_ptr<const ContinuousModel> model_;
  const Forecaster& forecaster_;
};

}  // namespace fettle::mixture
