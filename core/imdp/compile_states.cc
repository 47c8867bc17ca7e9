#include "core/imdp/compile_states.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/errors.h"
#include "core/expression/parse.h"

namespace fettle {
namespace {

using Transitions = std::vector<const IntervalSpec::Transition*>;

const std::string& UpperOf(const IntervalSpec::Transition& transition) {
  return transition.upper.empty() ? transition.lower : transition.upper;
}

class StateCompiler {
 public:
  StateCompiler(const IntervalSpec& spec, std::shared_ptr<const ControlSet> controls,
                IntervalModel& model)
      : spec_(spec),
        controls_(std::move(controls)),
        constants_{.parameters = spec.parameters},
        model_(model) {}

  absl::Status Run() {
    if (spec_.states.empty()) return FieldError("states", "there are none");
    for (const auto step : {&StateCompiler::Declare, &StateCompiler::AddRows}) {
      for (StateIndex state = 0; state < spec_.states.size(); ++state) {
        const absl::Status status = (this->*step)(state);
        if (!status.ok()) return WithinField(fmt::format("states[{}]", state), status);
      }
    }
    if (!model_.controlled.empty()) {
      model_.controlled_index.resize(model_.rows.row_count(), IntervalModel::kConstantRow);
    }
    model_.in_rewards = in_rewards_.value_or(false);
    const bool control_costs = std::ranges::any_of(
        model_.controlled, [](const ControlledRow& row) { return row.controls().has_cost(); });
    if (in_rewards_ || control_costs) model_.rewards.push_back(std::move(amounts_));
    return absl::OkStatus();
  }

 private:
  absl::Status Declare(StateIndex index) {
    const IntervalSpec::State& state = spec_.states[index];
    if (state.name.empty()) return FieldError("name", "is missing");
    if (!model_.state_by_name.emplace(state.name, index).second) {
      return FieldError("name", fmt::format("'{}' is used twice", state.name));
    }
    model_.state_names.push_back(state.name);
    for (const std::string& label : state.labels) model_.labels[label].push_back(index);
    return ReadAmount(state.amount, amounts_.states);
  }

  absl::Status AddRows(StateIndex index) {
    const IntervalSpec::State& state = spec_.states[index];
    if (!state.to.empty() && !state.actions.empty()) {
      return FieldError("actions", "give either 'to' or 'actions', not both");
    }
    RowTable& rows = model_.rows;
    rows.first_row.push_back(rows.row_count() + std::max<int>(1, state.actions.size()));
    if (state.actions.empty()) {
      NameAction("");
      amounts_.choices.push_back(0);
      FETTLE_ASSIGN_OR_RETURN(const Transitions to, AddSuccessors(state.to));
      return AddBounds(index, to, controls_);
    }
    std::set<std::string_view> names;
    for (std::size_t i = 0; i < state.actions.size(); ++i) {
      const IntervalSpec::Action& action = state.actions[i];
      const absl::Status status =
          names.insert(action.name).second
              ? AddAction(index, action)
              : FieldError("name", fmt::format("'{}' is used twice in this state", action.name));
      if (!status.ok()) return WithinField(fmt::format("actions[{}]", i), status);
    }
    return absl::OkStatus();
  }

  // An action without controls of its own has the model's, if its bounds name any.
  absl::Status AddAction(StateIndex state, const IntervalSpec::Action& action) {
    if (action.name.empty()) return FieldError("name", "is missing");
    NameAction(action.name);
    FETTLE_RETURN_IF_ERROR(ReadAmount(action.amount, amounts_.choices));
    FETTLE_ASSIGN_OR_RETURN(auto controls, CompileControls(action.controls, spec_.parameters));
    FETTLE_ASSIGN_OR_RETURN(const Transitions to, AddSuccessors(action.to));
    const auto constant = [&](const IntervalSpec::Transition* transition) {
      return ReadNumber("", transition->lower).ok() && ReadNumber("", UpperOf(*transition)).ok();
    };
    if (controls == nullptr && controls_ != nullptr && !std::ranges::all_of(to, constant)) {
      controls = controls_;
    }
    return AddBounds(state, to, std::move(controls));
  }

  void NameAction(const std::string& name) {
    const auto [found, added] = action_by_name_.try_emplace(name, model_.action_names.size());
    if (added) model_.action_names.push_back(name);
    model_.actions.push_back(found->second);
  }

  // Returns the transitions in the order of their successors, which is that of the table.
  absl::StatusOr<Transitions> AddSuccessors(const std::vector<IntervalSpec::Transition>& to) {
    if (to.empty()) return FieldError("to", "is missing; a state that is never left lists itself");
    std::map<StateIndex, const IntervalSpec::Transition*> sorted;
    for (const IntervalSpec::Transition& transition : to) {
      const absl::StatusOr<StateIndex> successor = model_.FindState(transition.successor);
      if (!successor.ok()) return WithinField("to." + transition.successor, successor.status());
      if (transition.lower.empty())
        return FieldError("to." + transition.successor, "has no bounds");
      if (!sorted.emplace(*successor, &transition).second) {
        return FieldError("to." + transition.successor, "is listed twice");
      }
    }
    RowTable& rows = model_.rows;
    Transitions transitions;
    for (const auto& [successor, transition] : sorted) {
      const absl::Status status = ReadAmount(transition->amount, amounts_.transitions);
      if (!status.ok()) return WithinField("to." + transition->successor, status);
      rows.successors.push_back(successor);
      transitions.push_back(transition);
    }
    rows.first_entry.push_back(rows.entry_count());
    return transitions;
  }

  absl::Status AddBounds(StateIndex state, const Transitions& to,
                         std::shared_ptr<const ControlSet> controls) {
    RowTable& rows = model_.rows;
    if (controls != nullptr) {
      BoundsSpec bounds;
      for (const IntervalSpec::Transition* transition : to) {
        bounds.formulas.push_back(transition->lower);
        bounds.formulas.push_back(UpperOf(*transition));
      }
      rows.lower.resize(rows.successors.size());
      rows.upper.resize(rows.successors.size());
      return AdmitControlledRow(state, std::move(controls), std::move(bounds), model_);
    }
    for (const IntervalSpec::Transition* transition : to) {
      const std::string field = "to." + transition->successor;
      FETTLE_ASSIGN_OR_RETURN(rows.lower.emplace_back(), ReadNumber(field, transition->lower));
      FETTLE_ASSIGN_OR_RETURN(rows.upper.emplace_back(), ReadNumber(field, UpperOf(*transition)));
    }
    const std::optional<RowFault> fault = AdmitConstantRow(state, model_);
    if (!fault) return absl::OkStatus();
    return FieldError(
        fault->entry ? "to." + model_.StateName(rows.successors[*fault->entry]) : "to",
        fault->cause);
  }

  absl::StatusOr<double> ReadNumber(std::string_view field, const std::string& text) const {
    const absl::StatusOr<Expression> expression = ParseExpression(text, constants_);
    if (!expression.ok()) return WithinField(field, expression.status());
    return expression->Evaluate(nullptr);
  }

  absl::Status ReadAmount(const IntervalSpec::Amount& amount, std::vector<double>& amounts) {
    double& value = amounts.emplace_back();
    for (const bool reward : {false, true}) {
      const std::string& text = reward ? amount.reward : amount.cost;
      if (text.empty()) continue;
      const char* field = reward ? "reward" : "cost";
      if (in_rewards_.value_or(reward) != reward) {
        return FieldError(field, "a model is written in costs or in rewards, never both");
      }
      in_rewards_ = reward;
      FETTLE_ASSIGN_OR_RETURN(value, ReadNumber(field, text));
      if (const auto fault = FaultOfAmount(value)) return FieldError(field, *fault);
    }
    return absl::OkStatus();
  }

  const IntervalSpec& spec_;
  const std::shared_ptr<const ControlSet> controls_;
  const Symbols constants_;
  IntervalModel& model_;
  RewardStructure amounts_;
  std::optional<bool> in_rewards_;
  std::map<std::string, int> action_by_name_;
};

}  // namespace

absl::Status CompileStates(const IntervalSpec& spec,
                           const std::shared_ptr<const ControlSet>& controls,
                           IntervalModel& model) {
  return StateCompiler(spec, controls, model).Run();
}

}  // namespace fettle
