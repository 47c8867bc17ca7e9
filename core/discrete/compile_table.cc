// Checks the form of a model that is flat lists.

#include <fmt/core.h>

#include <cstdint>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/chances.h"
#include "core/discrete/compile.h"
#include "core/discrete/name_index.h"

namespace fettle {
namespace {

using Table = DiscreteTableSpec;

absl::Status ExpectLength(std::string_view field, std::size_t length, std::int64_t expected) {
  if (std::cmp_equal(length, expected)) return absl::OkStatus();
  return FieldError(field, fmt::format("has {} items, and needs {}", length, expected));
}

absl::Status ValidateCount(std::string_view field, std::int64_t count, int limit) {
  if (count >= 1 && count <= limit) return absl::OkStatus();
  return FieldError(field, fmt::format("there must be from 1 to {}, not {}", limit, count));
}

absl::Status ValidateNames(std::string_view field, std::string_view kind,
                           const std::vector<std::string>& names, int count) {
  if (!names.empty()) FETTLE_RETURN_IF_ERROR(ExpectLength(field, names.size(), count));
  return WithinField(field, NameIndex(kind, names).Validate());
}

absl::Status ReadRow(const Table::Rows& rows, std::size_t first, int size, int columns,
                     std::vector<Chance>& row) {
  row.clear();
  for (std::size_t i = first; i < first + size; ++i) {
    const int column = rows.columns[i];
    if (column <= (row.empty() ? -1 : row.back().index) || column >= columns) {
      return absl::InvalidArgumentError(
          fmt::format("the columns must rise, from 0 to at most {}", columns - 1));
    }
    FETTLE_RETURN_IF_ERROR(ValidateChance(rows.chances[i]));
    row.push_back({column, rows.chances[i]});
  }
  return NormaliseRow(row, 0);
}

absl::StatusOr<ChanceRows> ReadRows(const Table::Rows& rows, int count, int columns,
                                    bool may_be_empty) {
  FETTLE_RETURN_IF_ERROR(ExpectLength("sizes", rows.sizes.size(), count));
  std::int64_t entries = 0;
  for (const int size : rows.sizes) {
    if (size < 0) return FieldError("sizes", "must not be negative");
    entries += size;
  }
  FETTLE_RETURN_IF_ERROR(ExpectLength("columns", rows.columns.size(), entries));
  FETTLE_RETURN_IF_ERROR(ExpectLength("chances", rows.chances.size(), entries));

  ChanceRows result;
  result.Reserve(entries);
  std::vector<Chance> row;
  std::size_t first = 0;
  for (const int size : rows.sizes) {
    if (size > 0 || !may_be_empty) {
      const absl::Status status = ReadRow(rows, first, size, columns, row);
      if (!status.ok()) return WithinField(fmt::format("sizes[{}]", result.rows()), status);
      for (const Chance& chance : row) result.Add(chance.index, chance.weight);
    }
    result.EndRow();
    first += size;
  }
  return result;
}

absl::Status ReadAction(const Table& table, const Table::Action& spec, DiscreteModel& model) {
  absl::StatusOr<ChanceRows> to = ReadRows(spec.to, model.states, model.states, true);
  FETTLE_RETURN_IF_ERROR(WithinField("to", to.status()));
  if (spec.shows < 0 || spec.shows >= table.shows.size()) {
    return FieldError("shows", "is not a position in the table's `shows`");
  }
  if (!spec.amounts.empty()) {
    FETTLE_RETURN_IF_ERROR(ExpectLength("amounts", spec.amounts.size(), model.states));
  }
  std::vector<double> costs(model.states);
  for (std::size_t state = 0; state < spec.amounts.size(); ++state) {
    FETTLE_RETURN_IF_ERROR(WithinField("amounts", ValidateAmount(spec.amounts[state])));
    costs[state] = table.costs ? spec.amounts[state] : 0 - spec.amounts[state];
  }
  model.actions.push_back({spec.name, *std::move(to), std::move(costs), {spec.shows}});
  return absl::OkStatus();
}

// Gives the variables their strides, and the states their names and what is observed of them.
absl::Status ReadVariables(DiscreteModel& model) {
  std::vector<std::string> names;
  std::int64_t combinations = 1;
  int hidden = model.states;  // How many states share their observed values.
  for (DiscreteVariable& variable : model.variables) {
    const int size = static_cast<int>(variable.values.size());
    FETTLE_RETURN_IF_ERROR(NameIndex("value", variable.values).Validate());
    if (variable.observed && !names.empty() && !model.variables[names.size() - 1].observed) {
      return absl::InvalidArgumentError("the observed ones must come first");
    }
    names.push_back(variable.name);
    combinations *= size;
    if (combinations == 0 || combinations > model.states) break;
    variable.stride = static_cast<int>(model.states / combinations);
    if (variable.observed) hidden = variable.stride;
  }
  if (combinations != model.states || !model.state_names.empty()) {
    return absl::InvalidArgumentError(
        "their values must make `state_count` combinations, and `states` must be left out");
  }
  FETTLE_RETURN_IF_ERROR(NameIndex("variable", names).Validate());
  model.state_names.resize(model.states);
  for (int state = 0; state < model.states; ++state) {
    std::string& name = model.state_names[state];
    for (const DiscreteVariable& variable : model.variables) {
      if (!name.empty()) name += kValueSeparator;
      name += variable.values[variable.ValueIn(state)];
    }
    if (hidden < model.states) model.observed.push_back(state / hidden);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CompileTable(DiscreteTableSpec table, DiscreteModel& model) {
  FETTLE_RETURN_IF_ERROR(ValidateCount("state_count", table.state_count, kMaxDiscreteStates));
  FETTLE_RETURN_IF_ERROR(ValidateCount("result_count", table.result_count, kMaxDiscreteStates));
  FETTLE_RETURN_IF_ERROR(ValidateCount("actions", std::ssize(table.actions), kMaxDiscreteChoices));
  FETTLE_RETURN_IF_ERROR(
      ValidateCount("shows", std::ssize(table.shows), static_cast<int>(table.actions.size())));
  FETTLE_RETURN_IF_ERROR(ValidateNames("results", "result", table.results, table.result_count));
  model.states = table.state_count;
  model.in_rewards = !table.costs;

  // These come first: they show that the states exist, before anything is allocated for each.
  std::vector<std::string> names;
  for (const Table::Action& action : table.actions) {
    FETTLE_RETURN_IF_ERROR(
        WithinField(fmt::format("actions[{}]", names.size()), ReadAction(table, action, model)));
    names.push_back(action.name);
  }
  FETTLE_RETURN_IF_ERROR(WithinField("actions", NameIndex("action", names).Validate()));
  for (const Table::Rows& rows : table.shows) {
    absl::StatusOr<ChanceRows> shows = ReadRows(rows, model.states, table.result_count, false);
    FETTLE_RETURN_IF_ERROR(
        WithinField(fmt::format("shows[{}]", model.inspections.size()), shows.status()));
    model.inspections.push_back(
        {.result_count = table.result_count, .results = table.results, .shows = *std::move(shows)});
  }
  const absl::StatusOr<ChanceRows> start = ReadRows(table.start, 1, model.states, false);
  FETTLE_RETURN_IF_ERROR(WithinField("start", start.status()));
  model.start.assign(start->entries().begin(), start->entries().end());

  model.state_names = std::move(table.states);
  model.variables = std::move(table.variables);
  if (!model.variables.empty()) {
    FETTLE_RETURN_IF_ERROR(WithinField("variables", ReadVariables(model)));
  }
  return ValidateNames("states", "state", model.state_names, model.states);
}

}  // namespace fettle
