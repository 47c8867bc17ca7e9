// What a solve optimises: the model's own total, or a property, in the one form that value
// iteration takes. That is a cost, which the planner minimises.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/imdp/iteration/task.h"
#include "core/imdp/model.h"
#include "core/imdp/property.h"

namespace fettle {

struct Objective : Task {
  // They differ in the worth of a run that never ends.
  enum class Kind {
    kChance,  // `miss_cost`.
    kToGoal,  // Infinity, in the objective's own terms.
    kTotal,   // What it adds up to.
  };

  // Adding 0 keeps a negated 0 from being printed as -0.
  double InOwnTerms(double cost) const { return (maximise ? -cost : cost) + 0.0; }

  // From the row's first entry on, as `Stakes` takes them.
  const double* EntryCosts(const RowTable& rows, RowIndex row) const {
    return entry_costs.empty() ? nullptr : &entry_costs[rows.first_entry[row]];
  }

  std::size_t bytes() const;

  Kind kind = Kind::kTotal;
  bool maximise = false;  // Whether the objective's own terms are negated costs.
  bool nature_helps = false;
  bool pays_control_cost = false;
  std::vector<double> row_costs;    // The state's cost and the action's.
  std::vector<double> entry_costs;  // Empty: none.
  double goal_cost = 0;             // The two outcomes of a chance.
  double miss_cost = 0;
  std::vector<std::string> warnings;  // Whole sentences for the user.
};

// With no property, the model's own total. The model's horizon bounds a property that has no bound
// of its own, and its discount applies to rewards. `optimistic` makes nature help, whatever the
// property says.
absl::StatusOr<Objective> MakeObjective(const IntervalModel& model,
                                        const std::optional<Property>& property, bool optimistic);

}  // namespace fettle
