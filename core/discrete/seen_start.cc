#include "core/discrete/seen_start.h"

#include <algorithm>
#include <utility>

namespace fettle {
namespace {

void AddRow(std::span<const Chance> row, ChanceRows& rows) {
  for (const Chance& chance : row) rows.Add(chance.index, chance.weight);
  rows.EndRow();
}

}  // namespace

DiscreteModel WithOneStart(DiscreteModel model) {
  const std::vector<Chance> before = {{model.states, 1}};
  const std::vector<Chance> nothing = {{0, 1}};
  // Waiting at the new start never pays, since it costs more than any step that it puts off.
  const double waiting = 2 * model.LargestCost() / model.discount;

  // Elsewhere the new action is the first choice with its eyes shut, which never pays either.
  DiscreteAction begin = model.actions.front();
  DiscreteInspection blind = {.costs = model.inspections[begin.inspections.front()].costs};
  begin.name = "begin";
  begin.inspections = {static_cast<int>(model.inspections.size())};
  for (int state = 0; state < model.states; ++state) AddRow(nothing, blind.shows);
  model.actions.push_back(std::move(begin));
  model.inspections.push_back(std::move(blind));

  for (DiscreteAction& action : model.actions) {
    const bool begins = &action == &model.actions.back();
    for (double& cost : action.costs) cost /= model.discount;
    action.costs.push_back(begins ? 0 : waiting);
    AddRow(begins ? model.start : before, action.to);
  }
  for (DiscreteInspection& inspection : model.inspections) {
    for (double& cost : inspection.costs) cost /= model.discount;
    if (!inspection.costs.empty()) inspection.costs.push_back(0);
    AddRow(nothing, inspection.shows);
  }
  ++model.states;
  if (!model.state_names.empty()) model.state_names.emplace_back("before-start");
  if (model.horizon) ++*model.horizon;
  model.observed.push_back(0);
  model.start = before;
  return model;
}

}  // namespace fettle
