#include "server/fleet/members.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/errors.h"
#include "core/base/tally.h"
#include "server/fleet/lengths.h"
#include "server/formats/records/numbers.h"
#include "server/formats/records/times.h"
#include "server/formats/records/unit_columns.h"
#include "server/formats/records/words.h"

namespace fettle::server {
namespace {

constexpr std::size_t kMaxGroups = 100'000;

// One slip apart, or the one with a word more, as "wall thickness" beside "wall".
bool IsNearly(const records::Header& header, const std::string& parameter) {
  const std::vector<std::string> words = records::WordsOf(parameter);
  const std::vector<std::string> written = records::WordsOf(header.name);
  if (!std::ranges::search(written, words).empty() ||
      !std::ranges::search(words, written).empty()) {
    return true;
  }
  std::string a = records::KeyOf(header.name);
  std::string b = records::KeyOf(parameter);
  if (std::max(a.size(), b.size()) < 4) return false;
  const auto same_start = std::ranges::mismatch(a, b).in1 - a.begin();
  a.erase(0, same_start);
  b.erase(0, same_start);
  for (; !a.empty() && !b.empty() && a.back() == b.back(); b.pop_back()) a.pop_back();
  return std::max(a.size(), b.size()) <= 1 || (a.size() == 2 && b == std::string{a[1], a[0]});
}

class MemberReader {
 public:
  MemberReader(const records::Table& table, const v1::FleetTask& task, const v1::Model& model)
      : table_(table),
        task_(task),
        model_(model),
        columns_(table),
        bad_(table, true),
        fleet_{.labeller = Labeller(table, task.labels()), .summary = table.summary()} {}

  absl::StatusOr<Members> Read() && {
    FETTLE_RETURN_IF_ERROR(FindColumns());
    FETTLE_RETURN_IF_ERROR(ReadParameters());
    FETTLE_RETURN_IF_ERROR(ReadStarts());
    FETTLE_RETURN_IF_ERROR(Gather());
    for (const records::BadRow& bad : bad_.rows()) {
      fleet_.refused.push_back({table_.line(bad.row),
                                std::string(table_.cell(bad.row, unit_columns_.all().front())),
                                bad.cause});
    }
    fleet_.summary.rows = static_cast<int>(fleet_.members.size());
    return std::move(fleet_);
  }

 private:
  absl::Status FindColumns() {
    FETTLE_RETURN_IF_ERROR(unit_columns_.Reserve(columns_, task_.unit_column()));
    FETTLE_RETURN_IF_ERROR(columns_.Reserve(records::kStartRole, task_.start_column()));
    std::vector<std::string> known;
    for (const auto& parameter : model_.parameters()) known.push_back(parameter.first);
    std::ranges::sort(known);
    FETTLE_RETURN_IF_ERROR(FindParameters(known));
    FETTLE_RETURN_IF_ERROR(unit_columns_.Require(columns_));
    if (model_.has_step_length() || !task_.start_column().empty()) {
      FETTLE_ASSIGN_OR_RETURN(start_column_, columns_.Find(records::kStartRole));
    }
    FETTLE_RETURN_IF_ERROR(fleet_.labeller.AddNamed(task_.label_columns(), columns_));
    for (const int column : columns_.Free()) FETTLE_RETURN_IF_ERROR(TakeSpare(column, known));
    if (parameters_.empty()) {
      fleet_.summary.notes.push_back(
          known.empty()
              ? "The model has no parameters, so all members are alike."
              : fmt::format("No column is named like a parameter ({:.300}), so all members "
                            "are alike.",
                            fmt::format("{}", fmt::join(known, ", "))));
    }
    columns_.AddTo(fleet_.summary);
    return absl::OkStatus();
  }

  absl::Status FindParameters(const std::vector<std::string>& known) {
    for (const int column : columns_.Free()) {
      const records::Header& header = table_.header(column);
      // "Wall mm" is the parameter wall_mm before it is the parameter wall.
      auto found = std::ranges::find(known, header.name);
      if (found == known.end())
        found = std::ranges::find(known, records::KeyOf(header.text), records::KeyOf);
      if (found == known.end())
        found = std::ranges::find_if(known, std::bind_front(records::IsNamed, header));
      if (found == known.end()) continue;
      if (!parameters_.emplace(*found, column).second) {
        return table_.Error(fmt::format("two columns give the parameter '{}'", *found));
      }
      columns_.Take(column);
      fleet_.summary.columns["parameter " + *found] = header.text;
    }
    return absl::OkStatus();
  }

  // A parameter that is misspelt must not pass for a label.
  absl::Status TakeSpare(int column, const std::vector<std::string>& known) {
    const records::Header& header = table_.header(column);
    for (const std::string& name : known) {
      if (parameters_.contains(name) || !IsNearly(header, name) || !HoldsNumbers(table_, column))
        continue;
      return table_.Error(
          fmt::format("the column '{:.60}' is nearly the parameter '{}'; rename it, or if it is "
                      "something else, "
                      "give it to --label-column",
                      header.text, name));
    }
    if (parameters_.empty() && !known.empty() && task_.label_columns().empty() &&
        HoldsNumbers(table_, column)) {
      return table_.Error(
          fmt::format("no column is named like a parameter, such as '{}'; rename '{:.60}' if it is "
                      "one, or else give it to --label-column",
                      known.front(), header.text));
    }
    if (task_.label_columns().empty() && fleet_.labeller.AddIfFit(column)) {
      fleet_.summary.columns["label " + records::Folded(header.name)] = header.text;
    } else {
      fleet_.summary.notes.push_back(fmt::format("The column '{:.60}' is not used.", header.text));
    }
    return absl::OkStatus();
  }

  absl::Status ReadParameters() {
    std::vector<int> peers;
    for (const auto& [name, column] : parameters_) peers.push_back(column);
    for (const auto& [name, column] : parameters_) {
      FETTLE_ASSIGN_OR_RETURN(records::Numbers numbers, ReadNumbers(table_, column, peers, bad_));
      FETTLE_RETURN_IF_ERROR(
          CheckUnit(table_.header(column), numbers, model_.parameters().at(name)));
      FETTLE_RETURN_IF_ERROR(RefuseGaps(column, numbers.values));
      values_.push_back(std::move(numbers.values));
    }
    return absl::OkStatus();
  }

  // A parameter has no unit. One of a variable is meant if it brings the numbers nearer the
  // model's.
  absl::Status CheckUnit(const records::Header& header, const records::Numbers& numbers,
                         double usual) const {
    const std::string unit = numbers.unit.empty() ? UnitOf(header) : numbers.unit;
    const std::optional<double> written = MillimetresIn(unit);
    Tally misses;  // As logarithms.
    for (const double value : numbers.values) {
      if (value * usual > 0) misses.Add(std::log(value / usual));
    }
    if (!written || misses.count() == 0) return absl::OkStatus();
    for (const auto& variable : model_.continuous_pomdp().variables()) {
      const double shift = std::log(*written / MillimetresIn(variable.unit()).value_or(*written));
      if (std::abs(misses.mean() + shift) >= std::abs(misses.mean())) continue;
      return table_.Error(fmt::format(
          "'{:.60}' has the unit '{}', and the model seems to count it in {}; convert the "
          "column, or take the unit out of it",
          header.text, unit, variable.unit()));
    }
    return absl::OkStatus();
  }

  absl::Status RefuseGaps(int column, const std::vector<double>& values) {
    for (int row = 0; row < table_.rows(); ++row) {
      if (!std::isnan(values[row])) continue;
      FETTLE_RETURN_IF_ERROR(bad_.Add(
          row, -1, fmt::format("the row has nothing under '{:.60}'", table_.header(column).text)));
    }
    return absl::OkStatus();
  }

  absl::Status ReadStarts() {
    if (!start_column_ && task_.start().empty()) return absl::OkStatus();
    if (!model_.has_step_length()) {
      return FieldError("start", "members with a start date need a model with a step_length");
    }
    double common = std::nan("");
    if (!task_.start().empty()) {
      const absl::StatusOr<double> date = records::DateIn(task_.start(), table_.options());
      if (!date.ok()) return WithinField("start", date.status());
      common = *date;
    }
    starts_.assign(table_.rows(), common);
    if (!start_column_) return absl::OkStatus();
    FETTLE_ASSIGN_OR_RETURN(const records::Times times,
                            ReadTimes(table_, *start_column_, {}, bad_));
    if (!times.dated) {
      return table_.Error(
          fmt::format("'{:.60}' holds no dates; if it is not when each member was "
                      "new, give --start-column none",
                      table_.header(*start_column_).text));
    }
    for (int row = 0; row < table_.rows(); ++row) {
      if (!std::isnan(times.values[row])) starts_[row] = times.values[row];
    }
    return RefuseGaps(*start_column_, starts_);
  }

  std::vector<double> ValuesAt(int row) const {
    std::vector<double> values;
    for (const std::vector<double>& column : values_) values.push_back(column[row] + 0.0);
    return values;
  }

  bool SayTheSame(int a, int b) const {
    return ValuesAt(a) == ValuesAt(b) && (starts_.empty() || starts_[a] == starts_[b]) &&
           std::ranges::all_of(fleet_.labeller.columns(), [&](int column) {
             return table_.cell(a, column) == table_.cell(b, column);
           });
  }

  // The row of each id, where its rows agree.
  absl::StatusOr<std::vector<int>> FirstRows(const records::Names& units) {
    std::vector<int> firsts(units.names.size(), -1);
    for (int row = 0; row < table_.rows(); ++row) {
      const int unit = units.of_row[row];
      if (unit < 0) {
        FETTLE_RETURN_IF_ERROR(bad_.Add(row, unit_columns_.EmptyAt(row), "names no member"));
      } else if (firsts[unit] < 0) {
        firsts[unit] = row;
      } else if (SayTheSame(firsts[unit], row)) {
        fleet_.summary.Skip("the same as an earlier row", table_.line(row));
      } else {
        for (const auto& [one, other] :
             {std::pair(row, firsts[unit]), std::pair(firsts[unit], row)}) {
          FETTLE_RETURN_IF_ERROR(bad_.Add(
              one, -1, fmt::format("line {} says otherwise of this member", table_.line(other))));
        }
      }
    }
    return firsts;
  }

  absl::Status Gather() {
    FETTLE_ASSIGN_OR_RETURN(records::Names units, unit_columns_.Read(fleet_.summary));
    FETTLE_ASSIGN_OR_RETURN(const std::vector<int> firsts, FirstRows(units));
    std::map<std::vector<double>, int> groups;
    std::vector<int> group_of(firsts.size(), -1);
    for (int row = 0; row < table_.rows(); ++row) {
      if (bad_.Has(row) || firsts[units.of_row[row]] != row) continue;
      const auto [group, added] = groups.try_emplace(ValuesAt(row), groups.size());
      if (groups.size() > kMaxGroups) {
        return table_.Error(
            fmt::format("it is past the limit of {} sets of parameters", kMaxGroups));
      }
      if (added) {
        auto& values = *fleet_.groups.emplace_back().mutable_parameters();
        for (const auto& [name, column] : parameters_) {
          const double value = group->first[values.size()];
          values[name] = value;
        }
      }
      v1::FleetResult::Group& joined = fleet_.groups[group->second];
      joined.set_members(joined.members() + 1);
      group_of[units.of_row[row]] = group->second;
    }
    for (std::size_t unit = 0; unit < firsts.size(); ++unit) {
      if (group_of[unit] < 0) continue;
      fleet_.ids.push_back(std::move(units.names[unit]));
      Member& member = fleet_.members.emplace_back(Member{firsts[unit], group_of[unit]});
      if (!starts_.empty()) member.start = starts_[member.row];
    }
    return absl::OkStatus();
  }

  const records::Table& table_;
  const v1::FleetTask& task_;
  const v1::Model& model_;
  records::Columns columns_;
  records::BadRows bad_;
  Members fleet_;
  records::UnitColumns unit_columns_{table_};
  std::optional<int> start_column_;
  std::map<std::string, int> parameters_;    // Their columns.
  std::vector<std::vector<double>> values_;  // In that order, by row.
  std::vector<double> starts_;               // By row. Empty if the members are not dated.
};

}  // namespace

absl::StatusOr<Members> ReadMembers(const records::Table& table, const v1::FleetTask& task,
                                    const v1::Model& model) {
  return MemberReader(table, task, model).Read();
}

}  // namespace fettle::server
