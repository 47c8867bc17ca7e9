#include "core/imdp/compile_table.h"

#include <fmt/format.h>

#include <cstdint>
#include <set>
#include <utility>

#include "core/base/errors.h"

namespace fettle {
namespace {

std::string Element(std::string_view list, std::size_t index) {
  return fmt::format("{}[{}]", list, index);
}

absl::Status CheckSize(std::string_view field, std::size_t size, std::size_t needed) {
  if (size == needed) return absl::OkStatus();
  return FieldError(field, fmt::format("has {} entries, where {} are needed", size, needed));
}

absl::Status CheckState(std::string_view field, StateIndex state, int state_count) {
  if (state >= 0 && state < state_count) return absl::OkStatus();
  return FieldError(field, fmt::format("there is no state {}; they are numbered from 0 to {}",
                                       state, state_count - 1));
}

// Where each of the runs that `counts` measures starts, in a list of `total` items.
absl::StatusOr<std::vector<int>> Starts(std::string_view field, const std::vector<int>& counts,
                                        std::size_t total) {
  std::vector<int> starts(counts.size() + 1);
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] < 1) return FieldError(Element(field, i), "must be at least 1");
    starts[i + 1] = static_cast<int>(sum += counts[i]);
  }
  if (sum == total) return starts;
  return FieldError(field, fmt::format("add up to {}, but {} are listed", sum, total));
}

absl::Status CheckSuccessors(const RowTable& rows) {
  std::vector<RowIndex> last_row(rows.state_count(), -1);
  for (RowIndex row = 0; row < rows.row_count(); ++row) {
    for (int entry = rows.first_entry[row]; entry < rows.first_entry[row + 1]; ++entry) {
      const StateIndex successor = rows.successors[entry];
      if (successor < 0 || successor >= rows.state_count()) {
        return CheckState(Element("successors", entry), successor, rows.state_count());
      }
      if (std::exchange(last_row[successor], row) == row) {
        return FieldError(Element("successors", entry),
                          fmt::format("successor {} is listed twice in one choice", successor));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckActions(const TableSpec& table) {
  if (table.actions.empty()) return absl::OkStatus();
  FETTLE_RETURN_IF_ERROR(CheckSize("actions", table.actions.size(), table.successor_counts.size()));
  for (std::size_t row = 0; row < table.actions.size(); ++row) {
    if (table.actions[row] < 0 || table.actions[row] >= table.action_names.size()) {
      return FieldError(Element("actions", row), "is not a position in 'action_names'");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckAmounts(std::string_view field, const std::vector<double>& amounts, int needed) {
  if (amounts.empty()) return absl::OkStatus();
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    if (const auto fault = FaultOfAmount(amounts[i])) return FieldError(Element(field, i), *fault);
  }
  return CheckSize(field, amounts.size(), needed);
}

absl::Status CheckRewards(const std::vector<RewardStructure>& rewards, const RowTable& rows) {
  std::set<std::string_view> names;
  for (std::size_t i = 0; i < rewards.size(); ++i) {
    const auto& [name, states, choices, transitions] = rewards[i];
    absl::Status status = CheckAmounts("states", states, rows.state_count());
    status.Update(CheckAmounts("choices", choices, rows.row_count()));
    status.Update(CheckAmounts("transitions", transitions, rows.entry_count()));
    if (!name.empty() && !names.insert(name).second) {
      status.Update(FieldError("name", fmt::format("'{}' is used twice", name)));
    }
    FETTLE_RETURN_IF_ERROR(WithinField(Element("rewards", i), status));
  }
  return absl::OkStatus();
}

absl::Status NameStates(std::vector<std::string> names, IntervalModel& model) {
  if (names.empty()) return absl::OkStatus();
  FETTLE_RETURN_IF_ERROR(CheckSize("state_names", names.size(), model.rows.state_count()));
  for (StateIndex state = 0; state < names.size(); ++state) {
    if (names[state].empty() || !model.state_by_name.emplace(names[state], state).second) {
      return FieldError(Element("state_names", state), "is empty, or is used twice");
    }
  }
  model.state_names = std::move(names);
  return absl::OkStatus();
}

absl::StatusOr<int> FindOptimisticRewards(const TableSpec& table) {
  if (table.optimistic_rewards.empty()) return 0;
  std::vector<std::string> names;
  names.reserve(table.rewards.size());
  for (const RewardStructure& rewards : table.rewards) names.push_back(rewards.name);
  const absl::StatusOr<int> found = FindName("reward structure", table.optimistic_rewards, names);
  return found.ok() ? found : WithinField("optimistic_rewards", found.status());
}

// None, the model's alone, or one for each action name.
using ControlSets = std::vector<std::shared_ptr<const ControlSet>>;

absl::StatusOr<ControlSets> ControlSetsOf(const TableSpec& table,
                                          const std::shared_ptr<const ControlSet>& models_own,
                                          const std::map<std::string, double>& parameters) {
  if (table.action_controls.empty()) return ControlSets(models_own == nullptr ? 0 : 1, models_own);
  if (models_own != nullptr) {
    return FieldError("action_controls", "give either these or the model's 'controls', not both");
  }
  FETTLE_RETURN_IF_ERROR(
      CheckSize("action_controls", table.action_controls.size(), table.action_names.size()));
  FETTLE_RETURN_IF_ERROR(CheckSize("actions", table.actions.size(), table.successor_counts.size()));
  ControlSets sets;
  for (const ControlSetSpec& spec : table.action_controls) {
    auto set = ControlSet::Compile(spec, parameters);
    absl::Status status = set.status();
    status.Update(
        CheckSize("controls", spec.controls.size(), table.action_controls[0].controls.size()));
    FETTLE_RETURN_IF_ERROR(WithinField(Element("action_controls", sets.size()), status));
    sets.push_back(*std::move(set));
  }
  return sets;
}

absl::Status AdmitConstantRows(TableSpec& table, IntervalModel& model) {
  RowTable& rows = model.rows;
  FETTLE_RETURN_IF_ERROR(CheckSize("lower", table.lower.size(), rows.successors.size()));
  FETTLE_RETURN_IF_ERROR(CheckSize("upper", table.upper.size(), rows.successors.size()));
  rows.lower = std::move(table.lower);
  rows.upper = std::move(table.upper);
  for (StateIndex state = 0; state < rows.state_count(); ++state) {
    for (const RowIndex row : rows.RowsOf(state)) {
      if (const std::optional<RowFault> fault = AdmitConstantRow(state, model)) {
        return FieldError(
            fault->entry ? Element("successors", *fault->entry) : Element("successor_counts", row),
            fault->cause);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status AdmitControlledRows(const TableSpec& table, const ControlSets& sets,
                                 IntervalModel& model) {
  RowTable& rows = model.rows;
  if (!table.lower.empty() || !table.upper.empty()) {
    return FieldError("lower", "a table with controls gives its bounds as 'coefficients'");
  }
  if (table.degree < 1 || table.degree > 2) return FieldError("degree", "must be 1 or 2");
  const std::size_t per_entry = 2 * MonomialCount(sets[0]->size(), table.degree);
  FETTLE_RETURN_IF_ERROR(
      CheckSize("coefficients", table.coefficients.size(), per_entry * rows.successors.size()));
  rows.lower.resize(rows.successors.size());
  rows.upper.resize(rows.successors.size());
  model.controlled.reserve(rows.row_count());
  for (StateIndex state = 0; state < rows.state_count(); ++state) {
    for (const RowIndex row : rows.RowsOf(state)) {
      const auto at = [&](RowIndex r) {
        return table.coefficients.begin() + per_entry * rows.first_entry[r];
      };
      const absl::Status status = AdmitControlledRow(
          state, sets[sets.size() == 1 ? 0 : model.actions[row]],
          {.coefficients = {at(row), at(row + 1)}, .degree = table.degree}, model);
      if (!status.ok()) return WithinField(Element("successor_counts", row), status);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CompileTable(TableSpec table, const std::shared_ptr<const ControlSet>& controls,
                          const std::map<std::string, double>& parameters, IntervalModel& model) {
  if (table.choice_counts.empty()) return FieldError("choice_counts", "there are no states");
  RowTable& rows = model.rows;
  FETTLE_ASSIGN_OR_RETURN(
      rows.first_row, Starts("choice_counts", table.choice_counts, table.successor_counts.size()));
  FETTLE_ASSIGN_OR_RETURN(rows.first_entry, Starts("successor_counts", table.successor_counts,
                                                   table.successors.size()));
  rows.successors = std::move(table.successors);
  FETTLE_RETURN_IF_ERROR(CheckSuccessors(rows));
  FETTLE_RETURN_IF_ERROR(CheckActions(table));
  FETTLE_RETURN_IF_ERROR(CheckRewards(table.rewards, rows));
  FETTLE_RETURN_IF_ERROR(CheckState("start", table.start, rows.state_count()));
  for (const auto& [name, states] : table.labels) {
    const std::string field = "labels." + name;
    for (const StateIndex state : states) {
      FETTLE_RETURN_IF_ERROR(CheckState(field, state, rows.state_count()));
    }
  }
  FETTLE_RETURN_IF_ERROR(NameStates(std::move(table.state_names), model));
  FETTLE_ASSIGN_OR_RETURN(model.optimistic_rewards, FindOptimisticRewards(table));
  FETTLE_ASSIGN_OR_RETURN(const ControlSets sets, ControlSetsOf(table, controls, parameters));
  if (table.chain && (rows.row_count() != rows.state_count() || !sets.empty())) {
    return FieldError("chain", "a chain has one choice in each state, and no controls");
  }
  if (sets.empty() && !table.coefficients.empty()) {
    return FieldError("coefficients", "there are no 'controls'");
  }

  model.start = table.start;
  model.action_names = std::move(table.action_names);
  model.actions = std::move(table.actions);
  model.labels = std::move(table.labels);
  model.rewards = std::move(table.rewards);
  model.in_rewards = !table.costs;
  model.chain = table.chain;
  rows.slack.reserve(rows.row_count());
  return sets.empty() ? AdmitConstantRows(table, model) : AdmitControlledRows(table, sets, model);
}

}  // namespace fettle
