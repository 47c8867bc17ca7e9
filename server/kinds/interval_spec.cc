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
  ControlSetSpec spec = {.constraints = Copy(owner.constraints()),
                         .control_cost = owner.control_cost()};
  for (const v1::IntervalMdp::Control& control : owner.controls()) {
    ControlSpec& added = spec.controls.emplace_back(
        ControlSpec{.name = control.name(), .values = Copy(control.values())});
    if (control.has_min()) added.min = control.min();
    if (control.has_max()) added.max = control.max();
  }
  return spec;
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
      .chain = table.chain()};
  for (const auto& [name, states] : table.labels()) spec.labels[name] = Copy(states.states());
  for (const v1::IntervalTable::Rewards& rewards : table.rewards()) {
    spec.rewards.push_back({rewards.name(), Copy(rewards.states()), Copy(rewards.choices()),
                            Copy(rewards.transitions())});
  }
  return spec;
}

}  // namespace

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
