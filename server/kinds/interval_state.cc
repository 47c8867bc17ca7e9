#include "server/kinds/interval_state.h"

#include <algorithm>
#include <set>

#include "core/base/errors.h"

namespace fettle::server {

absl::StatusOr<StateIndex> StateOf(const IntervalModel& model, const v1::Belief& belief) {
  if (belief.failed()) return FieldError("failed", "an interval MDP announces no failures");
  if (belief.distribution_case() == v1::Belief::DISTRIBUTION_NOT_SET) return model.start;
  if (!belief.has_state()) return FieldError("state", "an interval MDP needs the state itself");
  const absl::StatusOr<StateIndex> state = model.FindState(belief.state());
  return state.ok() ? state : WithinField("state", state.status());
}

IntervalStates::IntervalStates(const IntervalModel& model) : model_(model) {
  int numbered = 0;
  for (StateIndex state = 0; state < model.rows.state_count(); ++state) {
    for (const RowIndex row : model.rows.RowsOf(state)) {
      if (!model.ActionName(row).empty()) continue;
      numbered = std::max(numbered, row - model.rows.first_row[state] + 1);
    }
  }
  for (const std::string& name : model.action_names) {
    if (!name.empty()) actions_.push_back(name);
  }
  for (int choice = 0; choice < numbered; ++choice) actions_.push_back(std::to_string(choice));
  std::set<std::string_view> seen;
  for (const ControlledRow& row : model.controlled) {
    for (const std::string& name : row.controls().names()) {
      if (seen.insert(name).second) controls_.push_back(name);
    }
  }
}

void IntervalStates::Write(State state, v1::Belief& belief) const {
  belief.set_state(model_.StateName(state));
}

void IntervalStates::Summarise(State state, v1::UpdatedBelief& summary) const {
  (*summary.mutable_chances())[model_.StateName(state)] = 1;
}

absl::Status IntervalStates::CheckMove(const Happening& happening) const {
  if (happening.moves && !happening.action.empty()) {
    FETTLE_RETURN_IF_ERROR(
        WithinField("action", FindName("action", happening.action, actions_).status()));
  }
  return CheckControls(happening, controls_);
}

bool IntervalStates::RulesOut(State from, const Happening& move, State to) const {
  for (const RowIndex index : model_.rows.RowsOf(from)) {
    const std::string_view name = model_.ActionName(index);
    const bool taken = name.empty()
                           ? move.action == std::to_string(index - model_.rows.first_row[from])
                           : move.action == name;
    if (!taken && !move.action.empty()) continue;
    const IntervalRow row = model_.rows.Row(index);
    for (int i = 0; i < row.size; ++i) {
      if (row.successors[i] == to && row.upper[i] > 0) return false;
    }
  }
  return true;
}

}  // namespace fettle::server
