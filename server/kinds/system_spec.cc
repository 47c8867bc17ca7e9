#include "server/kinds/system_spec.h"

#include <vector>

#include "server/kinds/interval_spec.h"

namespace fettle::server {
namespace {

std::vector<SystemSpec::Box> BoxesOf(
    const google::protobuf::RepeatedPtrField<v1::StochasticSystem::Box>& boxes) {
  std::vector<SystemSpec::Box> specs;
  for (const v1::StochasticSystem::Box& box : boxes) {
    SystemSpec::Box& spec = specs.emplace_back();
    for (const auto& [name, side] : box.sides()) spec[name] = {side.min(), side.max()};
  }
  return specs;
}

}  // namespace

SystemSpec ToSystemSpec(const v1::Model& model) {
  const v1::StochasticSystem& system = model.stochastic_system();
  SystemSpec spec = {.parameters = {model.parameters().begin(), model.parameters().end()},
                     .controls = FromProto(system.controls()),
                     .start = {system.start().begin(), system.start().end()},
                     .reach = BoxesOf(system.reach()),
                     .avoid = BoxesOf(system.avoid()),
                     .cost = system.cost(),
                     .reward = system.reward(),
                     .control_cost = system.control_cost(),
                     .exit_cost = system.exit_cost()};
  if (system.has_discount()) spec.discount = system.discount();
  if (system.has_horizon()) spec.horizon = system.horizon();
  for (const v1::StochasticSystem::Variable& variable : system.variables()) {
    spec.variables.push_back({variable.name(), variable.min(), variable.max(),
                              variable.has_cells() ? std::optional(variable.cells()) : std::nullopt,
                              variable.unit()});
  }
  for (const auto& [name, move] : system.next()) spec.next[name] = {move.mean(), move.sd()};
  return spec;
}

}  // namespace fettle::server
