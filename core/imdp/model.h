// A checked interval MDP. Shared as `shared_ptr<const IntervalModel>`.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/status/statusor.h"
#include "core/imdp/controls/controlled_row.h"
#include "core/imdp/rows.h"
#include "core/imdp/spec.h"

namespace fettle {

// The greatest size of one cost or reward.
inline constexpr double kMaxAmount = 1e30;

struct IntervalModel {
  static constexpr int kConstantRow = -1;

  // Null if the row's bounds are constant.
  const ControlledRow* ControlsOf(RowIndex row) const {
    const bool constant = controlled.empty() || controlled_index[row] == kConstantRow;
    return constant ? nullptr : &controlled[controlled_index[row]];
  }

  // The name that its author gave it, or else its number.
  std::string StateName(StateIndex state) const;
  absl::StatusOr<StateIndex> FindState(const std::string& name) const;

  // The name that its author gave it. Empty if there is none.
  std::string_view ActionName(RowIndex row) const;

  // The most controls that any row has.
  int MostControls() const;

  // Of the rows with controls, the case that takes most work. Nothing, if there are none.
  std::optional<ControlCase> HardestCase() const;

  std::size_t bytes() const;

  // A row with controls has bounds here that hold at every control.
  RowTable rows;
  std::vector<ControlledRow> controlled;
  std::vector<int> controlled_index;  // By row. Empty if `controlled` is.

  StateIndex start = 0;
  std::vector<std::string> state_names;  // Empty if the states are numbered.
  std::unordered_map<std::string, StateIndex> state_by_name;
  std::vector<std::string> action_names;
  std::vector<int> actions;  // As in `TableSpec`.
  Labels labels;             // Each list ascends.

  std::vector<RewardStructure> rewards;
  int optimistic_rewards = 0;  // Which of them is the model's own total when nature helps.
  bool in_rewards = true;      // Otherwise they are costs.
  bool chain = false;          // Declared to have no choices, so that only nature optimises.
  std::optional<double> discount;
  std::optional<int> horizon;
};

// Each error is a `FieldError` whose path starts inside the spec.
absl::StatusOr<IntervalModel> Compile(IntervalSpec spec);

}  // namespace fettle
