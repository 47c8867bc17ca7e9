// An endless, undiscounted objective as a game between a leaver and a stayer.
//
// A run that goes on for ever is the worst outcome for one side, the leaver, and the best for the
// other. Planner and nature may be on either side, or both on the same.

#pragma once

#include <vector>

#include "core/imdp/model_backup.h"

namespace fettle {

using StateSet = std::vector<char>;

struct Game {
  const RowTable& rows() const { return model.rows; }

  // The leaver minimises this times the cost.
  double sign() const { return planner_leaves ? 1 : -1; }

  bool nature_leaves() const { return objective.nature_helps == planner_leaves; }

  // What a step by the row to its successor at a position costs the planner, at best.
  double StepCost(RowIndex row, int position) const {
    const double* entry_costs = objective.EntryCosts(rows(), row);
    return row_costs[row] + (entry_costs != nullptr ? entry_costs[position] : 0);
  }

  const IntervalModel& model;
  const Objective& objective;
  std::vector<double> row_costs;  // At the cheapest controls.
  bool planner_leaves = true;
};

}  // namespace fettle
