// Admits one row of a model, however the model was written.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/imdp/model.h"

namespace fettle {

// Null if the spec is empty.
absl::StatusOr<std::shared_ptr<const ControlSet>> CompileControls(
    const ControlSetSpec& spec, const std::map<std::string, double>& parameters);

struct RowFault {
  std::optional<int> entry;  // Nothing: a fault of the whole row.
  std::string cause;
};

// The next two take the first row that has no slack yet, whose successors are in the table.

// Checks and settles the bounds that the table holds for the row.
std::optional<RowFault> AdmitConstantRow(StateIndex state, IntervalModel& model);

// Errors are those of `ControlledRow::Compile`.
absl::Status AdmitControlledRow(StateIndex state, std::shared_ptr<const ControlSet> controls,
                                BoundsSpec bounds, IntervalModel& model);

// Why this cannot be a cost or a reward, if it cannot.
std::optional<std::string> FaultOfAmount(double amount);

}  // namespace fettle
