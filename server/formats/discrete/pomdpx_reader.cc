// Multiplies the factors of a POMDPX file out into a table, following only chances above 0.
//
// States are numbered as SARSOP numbers them: by the observed variables, then by the others, each
// in the file's order.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/compile.h"
#include "server/formats/discrete/pomdpx_parser.h"
#include "server/formats/discrete/readers.h"

namespace fettle::server {
namespace {

using Role = PomdpxVariable::Role;

constexpr char kProduct[] = "the variables multiplied out";

// A <CondProb> with a checked row for each setting of its parents.
struct Factor {
  int variable = 0;
  Digits parents;
  ChanceRows rows;
};

// The chances of some variables together, given the others.
class Network {
 public:
  Network(std::vector<Factor> factors, Digits outcome)
      : factors_(std::move(factors)), outcome_(std::move(outcome)) {}

  // The size of `GetRow`'s row. Both overwrite the network's own variables in `setting`.
  double Count(Setting& setting, std::size_t depth = 0) const {
    double count = 1;
    for (; depth < factors_.size(); ++depth) {
      const std::span<const Chance> row = RowOf(depth, setting);
      if (is_parent_[depth] && row.size() > 1) {
        double sum = 0;
        for (const Chance& chance : row) {
          setting[factors_[depth].variable] = chance.index;
          sum += Count(setting, depth + 1);
        }
        return count * sum;
      }
      setting[factors_[depth].variable] = row.front().index;
      count *= static_cast<double>(row.size());
    }
    return count;
  }

  void GetRow(Setting& setting, std::vector<Chance>& row) const {
    row.clear();
    Expand(setting, 0, 1, row);
    std::ranges::sort(row, {}, &Chance::index);
  }

  void MarkParent(int variable) {
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      if (factors_[i].variable == variable) is_parent_[i] = true;
    }
  }

 private:
  std::span<const Chance> RowOf(std::size_t depth, const Setting& setting) const {
    return factors_[depth].rows[static_cast<int>(factors_[depth].parents.Encode(setting))];
  }

  void Expand(Setting& setting, std::size_t depth, double weight, std::vector<Chance>& row) const {
    // Most variables move surely, so only a row's further chances cost a call.
    for (; depth < factors_.size(); ++depth) {
      const std::span<const Chance> own = RowOf(depth, setting);
      for (const Chance& chance : own.first(own.size() - 1)) {
        setting[factors_[depth].variable] = chance.index;
        Expand(setting, depth + 1, weight * chance.weight, row);
      }
      setting[factors_[depth].variable] = own.back().index;
      weight *= own.back().weight;
    }
    row.push_back({static_cast<int>(outcome_.Encode(setting)), weight});
  }

  std::vector<Factor> factors_;
  Digits outcome_;
  std::vector<bool> is_parent_ = std::vector<bool>(factors_.size());
};

// What "wear_0" and "wear_1" have in common, which is what a person calls the variable.
std::string StemOf(const std::string& before, const std::string& after) {
  std::string stem(before.begin(), std::ranges::mismatch(before, after).in1);
  stem.resize(stem.find_last_not_of("_-") + 1);
  return stem.empty() || !ValidateNames("variable", {&stem, 1}).ok() ? before : stem;
}

class Flattener {
 public:
  Flattener(Source& source, const PomdpxFile& file, v1::DiscreteTable& table)
      : source_(source), file_(file), table_(table), setting_(file.variables.size()) {
    for (const bool observed : {true, false}) {
      for (int i = 0; i < file.variables.size(); ++i) {
        const PomdpxVariable& variable = file.variables[i];
        const bool is_state = variable.role == Role::kBefore || variable.role == Role::kAfter;
        if ((is_state && variable.observed) != observed) continue;
        members_[variable.role].push_back(i);
        digits_[variable.role].Add(i, static_cast<int>(variable.values.size()));
      }
    }
  }

  absl::Status Run() {
    FETTLE_RETURN_IF_ERROR(ChargeHeader());
    const double moves_made = 1.0 * CountOf(Role::kBefore) * CountOf(Role::kAction);
    FETTLE_RETURN_IF_ERROR(ChargeFactors(file_.start, 0));
    FETTLE_RETURN_IF_ERROR(ChargeFactors(file_.moves, moves_made));
    FETTLE_RETURN_IF_ERROR(ChargeFactors(file_.shows, moves_made));
    FETTLE_ASSIGN_OR_RETURN(const Network start, Resolve(file_.start, Role::kBefore));
    FETTLE_ASSIGN_OR_RETURN(const Network moves, Resolve(file_.moves, Role::kAfter));
    FETTLE_ASSIGN_OR_RETURN(const Network shows, Resolve(file_.shows, Role::kObservation));
    FETTLE_ASSIGN_OR_RETURN(const std::vector<double> move_counts, Charge(moves, Role::kBefore));
    FETTLE_ASSIGN_OR_RETURN(const std::vector<double> show_counts, Charge(shows, Role::kAfter));

    NameStates();
    table_.set_result_count(CountOf(Role::kObservation));
    for (int i = 0; !file_.shows.empty() && i < table_.result_count(); ++i) {
      table_.add_results(NameOf(Role::kObservation, i));
    }
    start.GetRow(setting_, row_);
    Append(row_, *table_.mutable_start());
    ShowsPool pool(table_);
    for (int index = 0; index < CountOf(Role::kAction); ++index) {
      v1::DiscreteTable::Action& action = *table_.add_actions();
      action.set_name(NameOf(Role::kAction, index));
      digits_[Role::kAction].Decode(index, setting_);
      *action.mutable_to() = RowsOf(moves, Role::kBefore, move_counts[index]);
      action.set_shows(pool.Add(RowsOf(shows, Role::kAfter, show_counts[index])));
      AddRewards(action);
    }
    return absl::OkStatus();
  }

 private:
  int CountOf(Role role) const { return static_cast<int>(digits_[role].combinations()); }

  std::string NameOf(Role role, int number) {
    digits_[role].Decode(number, setting_);
    std::string name;
    for (const int variable : members_[role]) {
      if (!name.empty()) name += kValueSeparator;
      name += file_.variables[variable].values[setting_[variable]];
    }
    return name;
  }

  absl::Status ChargeHeader() {
    const double states = digits_[Role::kBefore].combinations();
    const double actions = digits_[Role::kAction].combinations();
    const double results = digits_[Role::kObservation].combinations();
    const std::string what = fmt::format("{:.0f} states, {:.0f} actions and {:.0f} observations",
                                         states, actions, results);
    FETTLE_RETURN_IF_ERROR(source_.Charge(
        file_.variables_place, what,
        states * actions * kBytesPerRow + (states + results * actions) * kBytesPerName));
    if (std::max(states, results) <= kMaxDiscreteStates && actions <= kMaxDiscreteChoices) {
      return absl::OkStatus();
    }
    return source_.Error(file_.variables_place,
                         fmt::format("there are {}; the limits are {}, {} and {}", what,
                                     kMaxDiscreteStates, kMaxDiscreteChoices, kMaxDiscreteStates));
  }

  absl::Status RefuseRow(const PomdpxFunction& function, std::uint32_t place,
                         const absl::Status& cause) const {
    std::string given;
    for (const int parent : function.parents) {
      const PomdpxVariable& variable = file_.variables[parent];
      given += fmt::format("{} {} = {}", given.empty() ? " given" : ",", variable.name,
                           variable.values[setting_[parent]]);
    }
    return source_.Error(
        place, fmt::format("for '{}'{}, {}", file_.variables[function.variable].name, given,
                           std::string(cause.message())));
  }

  // Before any is built. Their shortest rows tell the least that they will make when they are
  // multiplied out into `product_rows`.
  absl::Status ChargeFactors(const std::vector<PomdpxFunction>& functions, double product_rows) {
    double least_product = product_rows;
    for (const PomdpxFunction& function : functions) {
      const std::string what =
          fmt::format("the chances of '{}'", file_.variables[function.variable].name);
      const double rows = function.rows.combinations();
      FETTLE_RETURN_IF_ERROR(source_.ChargeChances(function.place, what, rows));
      double count = 0;
      double shortest = function.columns;
      function.rows.ForEach(setting_, [&](int) {
        const auto size = static_cast<double>(function.MostChances(setting_));
        count += size;
        shortest = std::min(shortest, size);
      });
      FETTLE_RETURN_IF_ERROR(source_.ChargeChances(function.place, what, count - rows));
      chance_counts_[&function] = static_cast<std::size_t>(count);
      least_product *= shortest;
    }
    return Source(source_).ChargeChances(file_.variables_place, kProduct, least_product);
  }

  absl::StatusOr<Network> Resolve(const std::vector<PomdpxFunction>& functions, Role role) {
    std::vector<Factor> factors;
    for (const PomdpxFunction& function : functions) {
      Factor& factor = factors.emplace_back(Factor{function.variable, function.rows});
      factor.rows.Reserve(chance_counts_.at(&function));
      for (int row = 0; row < function.rows.combinations(); ++row) {
        function.rows.Decode(row, setting_);
        const std::uint32_t place = function.GetCells(setting_, cells_);
        const absl::Status status = ToRow(cells_, row_);
        if (!status.ok()) return RefuseRow(function, place, status);
        for (const Chance& chance : row_) factor.rows.Add(chance.index, chance.weight);
        factor.rows.EndRow();
      }
    }
    Network network(std::move(factors), digits_[role]);
    for (const PomdpxFunction& function : functions) {
      for (const int parent : function.parents) network.MarkParent(parent);
    }
    return network;
  }

  // Counts each action's chances against the memory limit, without building them.
  absl::StatusOr<std::vector<double>> Charge(const Network& network, Role given) {
    std::vector<double> counts(CountOf(Role::kAction));
    for (int action = 0; action < counts.size(); ++action) {
      digits_[Role::kAction].Decode(action, setting_);
      digits_[given].ForEach(setting_, [&](int) {
        if (counts[action] <= kMaxChances) counts[action] += network.Count(setting_);
      });
      FETTLE_RETURN_IF_ERROR(
          source_.ChargeChances(file_.variables_place, kProduct, counts[action]));
    }
    return counts;
  }

  TableRows RowsOf(const Network& network, Role given, double count) {
    TableRows rows;
    Reserve(CountOf(given), count, rows);
    digits_[given].ForEach(setting_, [&](int) {
      network.GetRow(setting_, row_);
      Append(row_, rows);
    });
    return rows;
  }

  void AddRewards(v1::DiscreteTable::Action& action) {
    const RowFinder moves(action.to());
    const RowFinder results(table_.shows(action.shows()));
    action.mutable_amounts()->Resize(table_.state_count(), 0);
    for (const PomdpxFunction& function : file_.rewards) {
      Role last = Role::kBefore;  // The last of the step's events that it depends on.
      for (const int parent : function.parents) last = std::max(last, file_.variables[parent].role);
      const auto amount = [&] {
        function.GetCells(setting_, cells_);
        return cells_.empty() ? 0 : cells_.front().chance;
      };
      const auto on_seeing = [&](int result) {
        digits_[Role::kObservation].Decode(result, setting_);
        return amount();
      };
      const auto on_arrival = [&](int next) {
        digits_[Role::kAfter].Decode(next, setting_);
        return last == Role::kAfter ? amount() : results.Expect(next, on_seeing);
      };
      digits_[Role::kBefore].ForEach(setting_, [&](int state) {
        (*action.mutable_amounts())[state] +=
            last == Role::kBefore ? amount() : moves.Expect(state, on_arrival);
      });
    }
  }

  void NameStates() {
    table_.set_state_count(CountOf(Role::kBefore));
    const std::vector<int>& members = members_[Role::kBefore];
    const auto stem = [&](int i) {
      return StemOf(file_.variables[i].name, file_.variables[i + 1].name);
    };
    std::set<std::string> stems;
    for (const int i : members) stems.insert(stem(i));
    for (const int i : members) {
      const PomdpxVariable& own = file_.variables[i];
      if (members.size() == 1 && !own.observed) {
        table_.mutable_states()->Add(own.values.begin(), own.values.end());
        return;
      }
      v1::DiscreteTable::Variable& variable = *table_.add_variables();
      variable.set_name(stems.size() == members.size() ? stem(i) : own.name);
      variable.set_observed(own.observed);
      variable.mutable_values()->Add(own.values.begin(), own.values.end());
    }
  }

  Source& source_;
  const PomdpxFile& file_;
  v1::DiscreteTable& table_;
  std::array<std::vector<int>, 4> members_;  // These two are by role.
  std::array<Digits, 4> digits_;
  std::map<const PomdpxFunction*, std::size_t> chance_counts_;
  Setting setting_;
  std::vector<Cell> cells_;
  std::vector<Chance> row_;
};

}  // namespace

absl::StatusOr<std::size_t> ReadPomdpx(Source& source, v1::DiscretePomdp& model) {
  FETTLE_ASSIGN_OR_RETURN(const PomdpxFile file, ParsePomdpx(source));
  model.set_discount(file.discount);
  FETTLE_RETURN_IF_ERROR(Flattener(source, file, *model.mutable_table()).Run());
  return source.LineAt(file.discount_place);
}

}  // namespace fettle::server
