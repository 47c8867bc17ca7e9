#include "core/imdp/objective.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/base/numbers.h"

namespace fettle {
namespace {

using StateSet = std::vector<char>;

absl::StatusOr<StateSet> StatesWith(const IntervalModel& model, const std::string& label) {
  const auto found = model.labels.find(label);
  if (found == model.labels.end()) {
    std::vector<std::string> known;
    for (const auto& [name, states] : model.labels) known.push_back(name);
    return absl::InvalidArgumentError(UnknownName("label", label, known));
  }
  StateSet set(model.rows.state_count());
  for (const StateIndex state : found->second) set[state] = true;
  return set;
}

absl::StatusOr<StateSet> StatesWhere(const IntervalModel& model, const StateFormula& formula) {
  using Kind = StateFormula::Kind;
  if (formula.kind == Kind::kLabel) return StatesWith(model, formula.label);
  StateSet set(model.rows.state_count(), formula.kind != Kind::kOr);
  for (const StateFormula& operand : formula.operands) {
    FETTLE_ASSIGN_OR_RETURN(const StateSet other, StatesWhere(model, operand));
    for (std::size_t state = 0; state < set.size(); ++state) {
      set[state] = formula.kind == Kind::kNot   ? !other[state]
                   : formula.kind == Kind::kAnd ? set[state] && other[state]
                                                : set[state] || other[state];
    }
  }
  return set;
}

absl::Status SetDirections(const IntervalModel& model, const Property& property,
                           Objective& objective) {
  const std::vector<Direction>& directions = property.directions;
  if (directions.empty()) {
    const bool no_choices = model.rows.row_count() == model.rows.state_count();
    const bool no_intervals = std::ranges::max(model.rows.slack) == 0;
    if (no_choices && no_intervals && model.controlled.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "say what the planner and nature seek, as in 'Pmaxmin=?' or 'Rminmax=?'");
  }
  objective.nature_helps = directions.size() == 2 && directions[0] == directions[1];
  const bool natures_alone = model.chain && directions.size() == 1;
  objective.maximise = (directions[0] == Direction::kMax) != natures_alone;
  return absl::OkStatus();
}

absl::Status SetChance(const IntervalModel& model, const Property& property, Objective& objective) {
  using Form = Property::Form;
  FETTLE_ASSIGN_OR_RETURN(const StateSet hold, StatesWhere(model, property.hold));
  FETTLE_ASSIGN_OR_RETURN(const StateSet goal, StatesWhere(model, property.goal));
  const double success = objective.InOwnTerms(1);
  // To stay in a set for ever is to miss its complement.
  const bool always = property.form == Form::kAlways;
  objective.kind = Objective::Kind::kChance;
  objective.goal_cost = always ? 0 : success;
  objective.miss_cost = always ? success : 0;
  objective.range = {std::min(0.0, success), std::max(0.0, success)};
  objective.scale = 1;
  for (std::size_t state = 0; state < goal.size(); ++state) {
    const bool reached = static_cast<bool>(goal[state]) != always;
    objective.final_costs[state] = reached ? objective.goal_cost : objective.miss_cost;
    objective.ends[state] = property.form != Form::kNext && (reached || !hold[state]);
  }
  return absl::OkStatus();
}

absl::StatusOr<const RewardStructure*> FindRewards(const IntervalModel& model,
                                                   const std::optional<std::string>& name) {
  if (model.rewards.empty()) return absl::InvalidArgumentError("the model has no costs or rewards");
  if (!name) return &model.rewards.front();
  std::vector<std::string> known;
  for (const RewardStructure& rewards : model.rewards) known.push_back(rewards.name);
  FETTLE_ASSIGN_OR_RETURN(const int index, FindName("reward structure", *name, known));
  return &model.rewards[index];
}

// Bounds every value by the signs of the costs, and measures them.
void SetRangeAndScale(Objective& objective) {
  Enclosure costs = {0, 0};
  for (const auto* list : {&objective.row_costs, &objective.entry_costs, &objective.final_costs}) {
    for (const double cost : *list) {
      costs = {std::min(costs.lower, cost), std::max(costs.upper, cost)};
    }
  }
  objective.range = {costs.lower < 0 || objective.pays_control_cost ? -kInfinity : 0,
                     costs.upper > 0 || objective.pays_control_cost ? kInfinity : 0};
  objective.scale = costs.width() > 0 ? std::max(-costs.lower, costs.upper) : 1;
}

absl::Status SetCosts(const IntervalModel& model, const RewardStructure& rewards,
                      Objective& objective) {
  objective.discount = model.discount.value_or(1);
  objective.pays_control_cost = std::ranges::any_of(
      model.controlled, [](const ControlledRow& row) { return row.controls().has_cost(); });
  if (objective.pays_control_cost && objective.maximise != model.in_rewards) {
    return absl::InvalidArgumentError(
        "a model with a control cost cannot have its costs maximised or its rewards minimised");
  }
  const auto cost = [&](const std::vector<double>& amounts, int index) {
    return amounts.empty() ? 0 : objective.InOwnTerms(amounts[index]);
  };
  for (StateIndex state = 0; state < model.rows.state_count(); ++state) {
    for (const RowIndex row : model.rows.RowsOf(state)) {
      objective.row_costs[row] = cost(rewards.states, state) + cost(rewards.choices, row);
    }
  }
  objective.entry_costs = rewards.transitions;
  for (double& amount : objective.entry_costs) amount = objective.InOwnTerms(amount);
  return absl::OkStatus();
}

absl::Status SetOwnTotal(const IntervalModel& model, bool optimistic, Objective& objective) {
  if (model.rewards.empty()) {
    return absl::InvalidArgumentError(
        "the model has no costs or rewards, so it needs one, such as 'Pmaxmin=? [ F \"goal\" ]'");
  }
  const RewardStructure& rewards = model.rewards[optimistic ? model.optimistic_rewards : 0];
  objective.maximise = model.in_rewards;
  FETTLE_RETURN_IF_ERROR(SetCosts(model, rewards, objective));
  if (model.horizon) {
    std::ranges::transform(rewards.states, objective.final_costs.begin(),
                           [&](double amount) { return objective.InOwnTerms(amount); });
  }
  SetRangeAndScale(objective);
  return absl::OkStatus();
}

absl::Status SetReward(const IntervalModel& model, const Property& property, Objective& objective) {
  FETTLE_ASSIGN_OR_RETURN(const auto* rewards, FindRewards(model, property.reward_name));
  FETTLE_RETURN_IF_ERROR(SetCosts(model, *rewards, objective));
  SetRangeAndScale(objective);
  if (property.form == Property::Form::kCumulative) return absl::OkStatus();
  FETTLE_ASSIGN_OR_RETURN(objective.ends, StatesWhere(model, property.goal));
  objective.kind = Objective::Kind::kToGoal;
  if (objective.discount == 1 && !objective.horizon) {
    (objective.maximise ? objective.range.lower : objective.range.upper) =
        objective.InOwnTerms(kInfinity);
  }
  return absl::OkStatus();
}

absl::Status SetProperty(const IntervalModel& model, const Property& property,
                         Objective& objective) {
  using Form = Property::Form;
  FETTLE_RETURN_IF_ERROR(SetDirections(model, property, objective));
  if (property.form == Form::kNext) {
    objective.horizon = 1;
  } else if (property.steps) {
    objective.horizon = property.steps;
  } else if (model.horizon) {
    objective.warnings.push_back(
        fmt::format("The property is bounded by the model's horizon of {} steps.", *model.horizon));
  }
  const bool chance = property.form != Form::kRewardToGoal && property.form != Form::kCumulative;
  if (model.discount.value_or(1) < 1) {
    objective.warnings.push_back(
        fmt::format("The model's discount of {} {}.", *model.discount,
                    chance ? "does not apply to a chance" : "applies to the property's total"));
  }
  return chance ? SetChance(model, property, objective) : SetReward(model, property, objective);
}

}  // namespace

std::size_t Objective::bytes() const {
  return (row_costs.size() + entry_costs.size() + final_costs.size()) * sizeof(double) +
         ends.size();
}

absl::StatusOr<Objective> MakeObjective(const IntervalModel& model,
                                        const std::optional<Property>& property, bool optimistic) {
  Objective objective;
  objective.start = model.start;
  objective.horizon = model.horizon;
  objective.final_costs.resize(model.rows.state_count());
  objective.ends.resize(model.rows.state_count());
  objective.row_costs.resize(model.rows.row_count());
  FETTLE_RETURN_IF_ERROR(WithinField("property", property
                                                     ? SetProperty(model, *property, objective)
                                                     : SetOwnTotal(model, optimistic, objective)));
  if (optimistic && !objective.nature_helps && property &&
      property->directions.size() + model.chain >= 2) {
    objective.warnings.emplace_back(
        "The solve is optimistic, which reverses what the property says of nature.");
  }
  objective.nature_helps |= optimistic;
  if (const std::size_t starts = model.labels.at("init").size(); starts > 1) {
    objective.warnings.push_back(fmt::format("Of the {} states labelled 'init', the start is '{}'.",
                                             starts, model.StateName(model.start)));
  }
  return objective;
}

}  // namespace fettle
