// The optimum by plain dynamic programming on a fine grid, which shares no code with the solvers.

#pragma once

#include <vector>

#include "core/abstraction/model.h"

namespace fettle {

// An estimate, not a bound. It takes one or two variables, boxes on the edges of its cells, and no
// more than one continuous control. A variable must stay or have noise.
class FineOptimum {
 public:
  FineOptimum(const SystemModel& model, int cells_per_variable, int control_points);

  int cell_count() const { return static_cast<int>(centres_.size()); }
  const SystemState& centre(int cell) const { return centres_[cell]; }

  // At the cell's centre, in the model's own terms.
  double At(int cell, int step) const { return values_[step][cell]; }

 private:
  std::vector<SystemState> centres_;
  std::vector<std::vector<double>> values_;  // By step, or a single one if there is no horizon.
};

}  // namespace fettle
