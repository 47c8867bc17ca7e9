// From the statements of a .pomdp file to a table.

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/name_index.h"
#include "server/formats/discrete/pomdp_parser.h"
#include "server/formats/discrete/readers.h"
#include "server/formats/discrete/writers.h"

namespace fettle::server {
namespace {

// T or O.
class Matrices {
 public:
  Matrices(Source& source, const PomdpFile& file, char letter, const ByAction<ChanceEntry>& entries,
           int columns)
      : source_(source), file_(file), letter_(letter), entries_(entries), columns_(columns) {}

  // Counts an action's chances against the memory limit, without building them.
  absl::StatusOr<double> Charge(int action) const {
    RowWalk walk(entries_, action, columns_);
    double count = 0;
    std::pair<std::size_t, std::uint32_t> widest;
    for (int state = 0; state < file_.states.count; ++state) {
      walk.Advance();
      const std::size_t size = walk.MostChances(file_.start_size);
      if (size == 0) {
        std::vector<Chance> row;
        return Refuse(action, state, walk.place(), ToRow({}, row));
      }
      count += static_cast<double>(size);
      if (size > widest.first) widest = {size, walk.place()};
    }
    const std::string what = fmt::format("{}'s rows of up to {} chances for action '{}'", letter_,
                                         widest.first, NameOrNumber(file_.actions.names, action));
    FETTLE_RETURN_IF_ERROR(source_.ChargeChances(widest.second, what, count));
    return count;
  }

  absl::Status Build(int action, double count, TableRows& rows) const {
    Reserve(file_.states.count, count, rows);
    RowWalk walk(entries_, action, columns_);
    std::vector<Cell> cells;
    std::vector<Chance> row;
    for (int state = 0; state < file_.states.count; ++state) {
      walk.Advance();
      walk.GetCells(file_.start_chances, cells);
      const absl::Status status = ToRow(cells, row);
      if (!status.ok()) return Refuse(action, state, walk.place(), status);
      Append(row, rows);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Refuse(int action, int state, std::uint32_t place, const absl::Status& cause) const {
    return source_.Error(
        place > 0 ? place : file_.actions.place,
        fmt::format("in {} for action '{}' and state '{}', {}{}", letter_,
                    NameOrNumber(file_.actions.names, action),
                    NameOrNumber(file_.states.names, state), std::string(cause.message()),
                    place > 0 ? "" : "; no entry gives this row"));
  }

  Source& source_;
  const PomdpFile& file_;
  char letter_;
  const ByAction<ChanceEntry>& entries_;
  int columns_;
};

void BuildStart(PomdpFile& file, v1::DiscreteTable& table) {
  const double share = 1.0 / static_cast<double>(file.start_size);
  for (int state = 0; state < file.starts_in.size(); ++state) {
    if (file.starts_in[state]) file.start_chances.push_back({state, share});
  }
  Append(file.start_chances, *table.mutable_start());
}

// Everything is counted before anything is built, so that a model too large is refused at once.
absl::Status BuildRows(Source& source, PomdpFile& file, v1::DiscreteTable& table) {
  const Matrices moves(source, file, 'T', file.moves, file.states.count);
  const Matrices shows(source, file, 'O', file.shows, table.result_count());
  std::vector<double> move_counts(file.actions.count);
  std::vector<double> show_counts(file.actions.count);
  std::vector<int> sees_like(file.actions.count);  // The first action with the same entries in O.
  std::optional<int> first_without_own;
  for (int action = 0; action < file.actions.count; ++action) {
    FETTLE_ASSIGN_OR_RETURN(move_counts[action], moves.Charge(action));
    const bool has_own = !file.shows[action].empty();
    if (!has_own && !first_without_own) first_without_own = action;
    sees_like[action] = has_own ? action : first_without_own.value_or(action);
    if (sees_like[action] != action) continue;
    FETTLE_ASSIGN_OR_RETURN(show_counts[action], shows.Charge(action));
    FETTLE_RETURN_IF_ERROR(source.Charge(file.observations.place, "each action's observations",
                                         kBytesPerName * table.results_size()));
  }

  BuildStart(file, table);
  ShowsPool pool(table);
  for (int index = 0; index < file.actions.count; ++index) {
    v1::DiscreteTable::Action& action = *table.add_actions();
    action.set_name(NameOrNumber(file.actions.names, index));
    FETTLE_RETURN_IF_ERROR(moves.Build(index, move_counts[index], *action.mutable_to()));
    file.moves[index] = std::vector<ChanceEntry>();
    if (sees_like[index] == index) {
      TableRows rows;
      FETTLE_RETURN_IF_ERROR(shows.Build(index, show_counts[index], rows));
      file.shows[index] = std::vector<ChanceEntry>();
      action.set_shows(pool.Add(std::move(rows)));
    } else {
      action.set_shows(table.actions(sees_like[index]).shows());
    }
    const std::vector<double> amounts =
        ExpectedAmounts(file.rewards, index, action.to(), table.shows(action.shows()));
    action.mutable_amounts()->Add(amounts.begin(), amounts.end());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::size_t> ReadPomdp(Source& source, v1::DiscretePomdp& model) {
  FETTLE_ASSIGN_OR_RETURN(PomdpFile file, ParsePomdp(source));
  if (file.discount) model.set_discount(*file.discount);
  v1::DiscreteTable& table = *model.mutable_table();
  const bool negated =
      file.costs == false &&
      source.text().substr(0, file.states.place).find(kNegatedCosts) != std::string_view::npos;
  for (std::vector<RewardEntry>& entries : file.rewards) {
    for (RewardEntry& entry : entries) entry.amount = negated ? 0 - entry.amount : entry.amount;
  }
  table.set_costs(negated || file.costs == true);
  table.set_state_count(file.states.count);
  const bool is_mdp = file.observations.count == 0;
  table.set_result_count(is_mdp ? 1 : file.observations.count);
  for (std::string& name : file.observations.names) table.add_results(std::move(name));
  if (is_mdp) {
    file.shows[kEvery].push_back({.place = 1, .chance = 1});
    FETTLE_RETURN_IF_ERROR(
        source.Charge(file.states.place, "the states' names", kBytesPerName * file.states.count));
  }
  FETTLE_RETURN_IF_ERROR(BuildRows(source, file, table));

  if (is_mdp) {
    v1::DiscreteTable::Variable& variable = *table.add_variables();
    variable.set_name("state");
    variable.set_observed(true);
    for (int state = 0; state < file.states.count; ++state) {
      variable.add_values(NameOrNumber(file.states.names, state));
    }
  } else {
    for (std::string& name : file.states.names) table.add_states(std::move(name));
  }
  return source.LineAt(file.discount_place);
}

}  // namespace fettle::server
