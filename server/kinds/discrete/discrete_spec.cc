#include "server/kinds/discrete/discrete_spec.h"

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/discrete/compile.h"
#include "server/kinds/rule_messages.h"
#include "server/kinds/solver_messages.h"

namespace fettle::server {
namespace {

using Pomdp = v1::DiscretePomdp;

template <typename Number>
std::span<const Number> View(const google::protobuf::RepeatedField<Number>& numbers) {
  return {numbers.data(), static_cast<std::size_t>(numbers.size())};
}

std::vector<std::string> Copy(const google::protobuf::RepeatedPtrField<std::string>& names) {
  return {names.begin(), names.end()};
}

DiscreteSpec::Row Copy(const google::protobuf::Map<std::string, std::string>& formulas) {
  return {formulas.begin(), formulas.end()};
}

DiscreteSpec::Rows Copy(const google::protobuf::Map<std::string, Pomdp::Row>& rows) {
  DiscreteSpec::Rows copy;
  for (const auto& [rating, row] : rows) copy[rating] = Copy(row.chances());
  return copy;
}

DiscreteTableSpec::Rows View(const v1::DiscreteTable::Rows& rows) {
  return {View(rows.sizes()), View(rows.columns()), View(rows.chances())};
}

DiscreteTableSpec TableOf(const v1::DiscreteTable& table) {
  DiscreteTableSpec spec = {.state_count = table.state_count(),
                            .states = Copy(table.states()),
                            .result_count = table.result_count(),
                            .results = Copy(table.results()),
                            .costs = table.costs(),
                            .start = View(table.start())};
  for (const v1::DiscreteTable::Variable& variable : table.variables()) {
    spec.variables.push_back({variable.name(), Copy(variable.values()), variable.observed()});
  }
  for (const v1::DiscreteTable::Action& action : table.actions()) {
    spec.actions.push_back(
        {action.name(), View(action.to()), View(action.amounts()), action.shows()});
  }
  for (const v1::DiscreteTable::Rows& rows : table.shows()) spec.shows.push_back(View(rows));
  return spec;
}

DiscreteSpec SpecOf(const Pomdp& pomdp) {
  DiscreteSpec spec = {.initial = Copy(pomdp.initial().chances()),
                       .cost = pomdp.cost(),
                       .reward = pomdp.reward(),
                       .idle = pomdp.idle()};
  if (pomdp.has_discount()) spec.discount = pomdp.discount();
  if (pomdp.has_horizon()) spec.horizon = pomdp.horizon();
  if (pomdp.has_table()) spec.table = TableOf(pomdp.table());
  if (pomdp.has_failure()) {
    const Pomdp::Failure& failure = pomdp.failure();
    spec.failure = {Copy(failure.when()), failure.cost(), failure.reward(), failure.then()};
  }
  for (const Pomdp::Rating& rating : pomdp.ratings()) {
    spec.ratings.push_back({rating.name(), rating.cost(), rating.reward()});
  }
  for (const Pomdp::Action& action : pomdp.actions()) {
    spec.actions.push_back({action.name(), action.cost(), action.reward(), Copy(action.to()),
                            Copy(action.cost_in()), Copy(action.reward_in())});
  }
  for (const Pomdp::Inspection& inspection : pomdp.inspections()) {
    spec.inspections.push_back({inspection.name(), inspection.cost(), inspection.reward(),
                                Copy(inspection.shows()), Copy(inspection.results())});
  }
  return spec;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const DiscreteModel>> ToDiscreteModel(const v1::Model& model,
                                                                     std::size_t memory_bytes) {
  DiscreteSpec spec = SpecOf(model.discrete_pomdp());
  spec.parameters.insert(model.parameters().begin(), model.parameters().end());
  const absl::StatusOr<RulesSpec> rules = ToSpec(model.discrete_pomdp().rules(), model);
  if (!rules.ok()) return WithinKind("discrete_pomdp", rules.status());
  spec.rules = *rules;
  auto compiled = CompileModel(std::move(spec), memory_bytes);
  if (!compiled.ok()) return WithinKind("discrete_pomdp", compiled.status());
  return compiled;
}

}  // namespace fettle::server
