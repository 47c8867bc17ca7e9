#include "server/kinds/continuous_spec.h"

#include <string>

namespace fettle::server {
namespace {

using Pomdp = v1::ContinuousPomdp;

ContinuousSpec::NormalByVariable ToSpec(
    const google::protobuf::Map<std::string, Pomdp::Normal>& normals) {
  ContinuousSpec::NormalByVariable spec;
  for (const auto& [name, normal] : normals) spec[name] = {normal.mean(), normal.sd()};
  return spec;
}

ContinuousSpec::Inspection ToSpec(const Pomdp::Inspection& inspection) {
  ContinuousSpec::Inspection spec{.name = inspection.name(),
                                  .cost = inspection.cost(),
                                  .reward = inspection.reward(),
                                  .reads = inspection.reads(),
                                  .sd = inspection.sd()};
  for (const Pomdp::Grade& grade : inspection.grades()) {
    spec.grades.push_back({.name = grade.name(), .below = grade.below()});
  }
  for (const Pomdp::Outcome& outcome : inspection.outcomes()) {
    spec.outcomes.push_back({.name = outcome.name(), .likelihood = outcome.likelihood()});
  }
  return spec;
}

}  // namespace

ContinuousSpec ToContinuousSpec(const v1::Model& model) {
  const Pomdp& pomdp = model.continuous_pomdp();
  ContinuousSpec spec{.parameters = {model.parameters().begin(), model.parameters().end()},
                      .initial = ToSpec(pomdp.initial()),
                      .cost = pomdp.cost(),
                      .reward = pomdp.reward()};
  if (pomdp.has_discount()) spec.discount = pomdp.discount();
  if (pomdp.has_horizon()) spec.horizon = pomdp.horizon();
  for (const Pomdp::Variable& variable : pomdp.variables()) {
    spec.variables.push_back(
        {.name = variable.name(), .min = variable.min(), .max = variable.max()});
  }
  for (const Pomdp::Component& component : pomdp.initial_mixture()) {
    spec.initial_mixture.push_back(
        {.weight = component.weight(), .state = ToSpec(component.state())});
  }
  if (pomdp.has_failure()) {
    const Pomdp::Failure& failure = pomdp.failure();
    spec.failure = {.when = failure.when(),
                    .cost = failure.cost(),
                    .reward = failure.reward(),
                    .then = failure.then()};
  }
  for (const Pomdp::Action& action : pomdp.actions()) {
    spec.actions.push_back({.name = action.name(),
                            .cost = action.cost(),
                            .reward = action.reward(),
                            .next = ToSpec(action.next())});
  }
  for (const Pomdp::Inspection& inspection : pomdp.inspections()) {
    spec.inspections.push_back(ToSpec(inspection));
  }
  spec.idle = pomdp.idle();
  return spec;
}

}  // namespace fettle::server
