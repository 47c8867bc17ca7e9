#include "core/imdp/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <utility>

#include "core/base/errors.h"
#include "core/imdp/compile_states.h"
#include "core/imdp/compile_table.h"

namespace fettle {
namespace {

// PRISM writes an action's reward once for each successor. As the action's it is quicker to add.
void FoldEqualTransitionAmounts(const RowTable& rows, RewardStructure& rewards) {
  if (rewards.transitions.empty()) return;
  const auto first = [&](RowIndex row) {
    return rewards.transitions.begin() + rows.first_entry[row];
  };
  for (RowIndex row = 0; row < rows.row_count(); ++row) {
    if (std::adjacent_find(first(row), first(row + 1), std::not_equal_to()) != first(row + 1))
      return;
  }
  rewards.choices.resize(rows.row_count());
  for (RowIndex row = 0; row < rows.row_count(); ++row) rewards.choices[row] += *first(row);
  rewards.transitions = std::vector<double>();
}

}  // namespace

std::string IntervalModel::StateName(StateIndex state) const {
  return state_names.empty() ? std::to_string(state) : state_names[state];
}

absl::StatusOr<StateIndex> IntervalModel::FindState(const std::string& name) const {
  if (!state_names.empty()) {
    const auto found = state_by_name.find(name);
    if (found != state_by_name.end()) return found->second;
    return absl::InvalidArgumentError(UnknownName("state", name, state_names));
  }
  StateIndex state = -1;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data(), end, state).ptr == end && state >= 0 &&
      state < rows.state_count()) {
    return state;
  }
  return absl::InvalidArgumentError(
      fmt::format("unknown state '{:.60}'; the states are numbered from 0 to {}", name,
                  rows.state_count() - 1));
}

std::string_view IntervalModel::ActionName(RowIndex row) const {
  return actions.empty() ? std::string_view() : action_names[actions[row]];
}

int IntervalModel::MostControls() const {
  int most = 0;
  for (const ControlledRow& row : controlled) most = std::max(most, row.controls().size());
  return most;
}

std::optional<ControlCase> IntervalModel::HardestCase() const {
  if (controlled.empty()) return std::nullopt;
  return std::ranges::max_element(controlled, {}, &ControlledRow::control_case)->control_case();
}

std::size_t IntervalModel::bytes() const {
  constexpr std::size_t kBytesPerName = 128;
  std::size_t sum = rows.bytes() + (controlled_index.size() + actions.size()) * sizeof(int) +
                    (state_names.size() + action_names.size()) * kBytesPerName;
  for (const ControlledRow& row : controlled) sum += row.memory_bytes();
  for (const auto& [name, states] : labels) sum += states.size() * sizeof(StateIndex);
  for (const RewardStructure& amounts : rewards) {
    sum += (amounts.states.size() + amounts.choices.size() + amounts.transitions.size()) *
           sizeof(double);
  }
  return sum;
}

absl::StatusOr<IntervalModel> Compile(IntervalSpec spec) {
  if (spec.discount && !(*spec.discount > 0 && *spec.discount <= 1)) {
    return FieldError("discount", "must be above 0 and at most 1");
  }
  if (spec.horizon && *spec.horizon < 1) return FieldError("horizon", "must be at least 1");
  if (spec.table && !spec.states.empty()) {
    return FieldError("table", "give either 'states' or 'table', not both");
  }
  FETTLE_ASSIGN_OR_RETURN(const auto controls, CompileControls(spec.controls, spec.parameters));

  IntervalModel model{.discount = spec.discount, .horizon = spec.horizon};
  FETTLE_RETURN_IF_ERROR(spec.table
                             ? WithinField("table", CompileTable(*std::move(spec.table), controls,
                                                                 spec.parameters, model))
                             : CompileStates(spec, controls, model));
  for (auto& [name, states] : model.labels) {
    if (!std::ranges::is_sorted(states)) std::ranges::sort(states);
    states.erase(std::unique(states.begin(), states.end()), states.end());
  }
  if (model.labels["init"].empty()) model.labels["init"] = {model.start};
  for (RewardStructure& rewards : model.rewards) FoldEqualTransitionAmounts(model.rows, rewards);
  return model;
}

}  // namespace fettle
