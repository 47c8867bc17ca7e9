#include "server/kinds/interval_spec.h"

#include <algorithm>
#include <vector>

#include "core/base/huge_pages.h"

namespace fettle::server {
namespace {

template <typename List>
std::vector<typename List::value_type> Copy(const List& list) {
  std::vector<typename List::value_type> copy;
  ReserveLarge(copy, list.size());
  copy.assign(list.begin(), list.end());
  return copy;
}

template <typename Owner>
ControlSetSpec ControlsOf(const Owner& owner) {
  return {FromProto(owner.controls()), Copy(owner.constraints()), owner.control_cost()};
}

template <typename Owner>
IntervalSpec::Amount AmountOf(const Owner& owner) {
  return {owner.cost(), owner.reward()};
}

// By name, since a map has no order and the first error should always be the same.
template <typename Owner>
std::vector<IntervalSpec::Transition> TransitionsOf(const Owner& owner) {
  std::vector<IntervalSpec::Transition> transitions;
  transitions.reserve(owner.to().size());
  for (const auto& [successor, transition] : owner.to()) {
    transitions.push_back(
        {successor, transition.lower(), transition.upper(), AmountOf(transition)});
  }
  std::ranges::sort(transitions, {}, &IntervalSpec::Transition::successor);
  return transitions;
}

IntervalSpec::State StateOf(const v1::IntervalMdp::State& state) {
  IntervalSpec::State spec = {state.name(), AmountOf(state), Copy(state.labels()),
                              TransitionsOf(state)};
  for (const v1::IntervalMdp::Action& action : state.actions()) {
    spec.actions.push_back(
        {action.name(), AmountOf(action), TransitionsOf(action), ControlsOf(action)});
  }
  return spec;
}

TableSpec TableOf(const v1::IntervalTable& table) {
  TableSpec spec = {
      .choice_counts = Copy(table.choice_counts()),
      .successor_counts = Copy(table.successor_counts()),
      .successors = Copy(table.successors()),
      .lower = Copy(table.lower()),
      .upper = Copy(table.upper()),
      .coefficients = std::span(table.coefficients().data(), table.coefficients_size()),
      .degree = table.degree(),
      .action_names = Copy(table.action_names()),
      .actions = Copy(table.actions()),
      .start = table.start(),
      .costs = table.costs(),
      .chain = table.chain(),
      .state_names = Copy(table.state_names()),
      .optimistic_rewards = table.optimistic_rewards()};
  for (const v1::IntervalTable::Controls& set : table.action_controls()) {
    spec.action_controls.push_back({FromProto(set.controls()), {}, set.control_cost()});
  }
  for (const auto& [name, states] : table.labels()) spec.labels[name] = Copy(states.states());
  for (const v1::IntervalTable::Rewards& rewards : table.rewards()) {
    spec.rewards.push_back({rewards.name(), Copy(rewards.states()), Copy(rewards.choices()),
                            Copy(rewards.transitions())});
  }
  return spec;
}

template <typename List, typename Field>
void Fill(const List& list, Field* field) {
  field->Assign(list.begin(), list.end());
}

}  // namespace

std::vector<ControlSpec> FromProto(const ControlMessages& controls) {
  std::vector<ControlSpec> specs;
  for (const v1::IntervalMdp::Control& control : controls) {
    ControlSpec& added =
        specs.emplace_back(ControlSpec{.name = control.name(), .values = Copy(control.values())});
    if (control.has_min()) added.min = control.min();
    if (control.has_max()) added.max = control.max();
  }
  return specs;
}

void ToProto(const TableSpec& spec, v1::IntervalTable& table) {
  Fill(spec.choice_counts, table.mutable_choice_counts());
  Fill(spec.successor_counts, table.mutable_successor_counts());
  Fill(spec.successors, table.mutable_successors());
  Fill(spec.lower, table.mutable_lower());
  Fill(spec.upper, table.mutable_upper());
  Fill(spec.coefficients, table.mutable_coefficients());
  table.set_degree(spec.degree);
  Fill(spec.action_names, table.mutable_action_names());
  Fill(spec.actions, table.mutable_actions());
  table.set_start(spec.start);
  for (const auto& [name, states] : spec.labels) {
    Fill(states, (*table.mutable_labels())[name].mutable_states());
  }
  for (const RewardStructure& amounts : spec.rewards) {
    v1::IntervalTable::Rewards& rewards = *table.add_rewards();
    rewards.set_name(amounts.name);
    Fill(amounts.states, rewards.mutable_states());
    Fill(amounts.choices, rewards.mutable_choices());
    Fill(amounts.transitions, rewards.mutable_transitions());
  }
  table.set_costs(spec.costs);
  table.set_chain(spec.chain);
  for (const ControlSetSpec& controls : spec.action_controls) {
    v1::IntervalTable::Controls& set = *table.add_action_controls();
    set.set_control_cost(controls.control_cost);
    for (const ControlSpec& control : controls.controls) {
      v1::IntervalMdp::Control& added = *set.add_controls();
      added.set_name(control.name);
      if (control.min) added.set_min(*control.min);
      if (control.max) added.set_max(*control.max);
      Fill(control.values, added.mutable_values());
    }
  }
  Fill(spec.state_names, table.mutable_state_names());
  table.set_optimistic_rewards(spec.optimistic_rewards);
}

IntervalSpec ToIntervalSpec(const v1::Model& model) {
  const v1::IntervalMdp& mdp = model.interval_mdp();
  IntervalSpec spec = {.parameters = {model.parameters().begin(), model.parameters().end()},
                       .controls = ControlsOf(mdp)};
  if (mdp.has_discount()) spec.discount = mdp.discount();
  if (mdp.has_horizon()) spec.horizon = mdp.horizon();
  for (const v1::IntervalMdp::State& state : mdp.states()) spec.states.push_back(StateOf(state));
  if (mdp.has_table()) spec.table = TableOf(mdp.table());
  return spec;
}

}  // namespace fettle::server
