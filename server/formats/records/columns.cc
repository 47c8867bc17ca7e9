#include "server/formats/records/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/base/errors.h"
#include "server/formats/records/layout.h"
#include "server/formats/records/numbers.h"
#include "server/formats/records/times.h"
#include "server/formats/records/words.h"

namespace fettle::records {
namespace {

constexpr std::size_t kHeadersListed = 20;

// A column called "unit" may say what the readings are measured in.
bool HoldsNames(const Table& table, int column) {
  const std::string_view first = table.cell(0, column);
  return first.size() == 1 || !IsUnit(first) || first != table.cell(table.rows() - 1, column);
}

std::string Listed(const Table& table, std::span<const int> columns) {
  std::vector<std::string> texts;
  for (const int column : columns.first(std::min(columns.size(), kHeadersListed))) {
    texts.push_back(fmt::format("'{:.40}'", table.header(column).text));
  }
  return fmt::format("{}{}", fmt::join(texts, ", "), texts.size() < columns.size() ? ", ..." : "");
}

std::vector<int> Where(const Table& table, const std::function<bool(int)>& holds) {
  std::vector<int> columns;
  for (int column = 0; column < table.columns(); ++column) {
    if (!table.header(column).text.empty() && holds(column)) columns.push_back(column);
  }
  return columns;
}

// Each distinct cell, in order of first appearance.
Names Distinct(const Table& table, int column) {
  Names distinct{.of_row = std::vector<int>(table.rows(), -1)};
  absl::flat_hash_map<std::string_view, int> known;
  for (int row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (row > 0 && cell == table.cell(row - 1, column)) {
      distinct.of_row[row] = distinct.of_row[row - 1];
    } else if (!cell.empty()) {
      const auto [found, added] = known.try_emplace(cell, distinct.names.size());
      if (added) distinct.names.emplace_back(cell);
      distinct.of_row[row] = found->second;
    }
  }
  return distinct;
}

// Sorts the names by their keys, and makes one of those with the same, which keeps the least
// spelling. An empty name is none.
template <typename Key>
void Merge(Names& names, const std::vector<Key>& keys) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) { return std::tie(keys[i], names.names[i]); });
  std::vector<std::string> merged;
  std::vector<int> place(keys.size(), -1);
  const Key* last = nullptr;
  for (const int i : order) {
    if (names.names[i].empty()) continue;
    if (last == nullptr || *last != keys[i]) merged.push_back(names.names[i]);
    last = &keys[i];
    place[i] = static_cast<int>(merged.size()) - 1;
  }
  for (int& index : names.of_row) index = index < 0 ? index : place[index];
  names.names = std::move(merged);
}

// Where "101.00" has its mark; npos for anything but a whole number with zeros for decimals.
std::size_t EmptyFraction(std::string_view name) {
  const std::size_t mark = name.find_first_not_of("0123456789");
  const bool empty = mark > 0 && mark != name.npos && (name[mark] == '.' || name[mark] == ',') &&
                     name.find_first_not_of('0', mark + 1) == name.npos;
  return empty ? mark : name.npos;
}

bool FillDown(Names& units) {
  const auto named = std::ranges::count_if(units.of_row, [](int unit) { return unit >= 0; });
  if (units.of_row.front() < 0 || named != std::ssize(units.names) ||
      2 * named > std::ssize(units.of_row)) {
    return false;
  }
  for (std::size_t row = 1; row < units.of_row.size(); ++row) {
    if (units.of_row[row] < 0) units.of_row[row] = units.of_row[row - 1];
  }
  return true;
}

}  // namespace

const Role kUnitRole = {
    .name = "unit",
    .words = "unit asset specimen tag serial member item component equipment device machine sample",
    .weaker_words = "id name no nr number",
    .unless_words = "type class kind model age cost price date time hours condition status measure",
    .suits = HoldsNames};

const Role kStartRole = {
    .name = "start-column",
    .words =
        "start startdate starttime installed installdate installationdate dateinstalled "
        "installyear yearinstalled commissioned built yearbuilt inservice inservicedate",
    .whole = true,
    .suits = HoldsTimes};

bool IsNamed(const Header& header, std::string_view name) {
  const std::string key = KeyOf(name);
  if (key.empty()) return false;
  if (key == KeyOf(header.text) || key == KeyOf(header.name)) return true;
  std::vector<std::string> words = WordsOf(header.name);
  if (words.empty() || !IsUnit(words.back())) return false;
  words.pop_back();
  return key == fmt::format("{}", fmt::join(words, ""));
}

absl::StatusOr<int> Columns::Named(std::string_view option, std::string_view name) const {
  const Header wanted = HeaderOf(Trim(name));
  const std::function<bool(const Header&)> likenesses[] = {
      [&](const Header& header) { return header.text == wanted.text; },
      [&](const Header& header) { return Folded(header.text) == Folded(wanted.text); },
      [&](const Header& header) { return IsNamed(header, wanted.text); },
      [&](const Header& header) {
        return IsNamed(header, wanted.name) && (header.unit.empty() || header.unit == wanted.unit);
      }};
  for (const auto& alike : likenesses) {
    const std::vector<int> found = Where(table_, [&](int i) { return alike(table_.header(i)); });
    if (found.size() == 1) return found.front();
    if (found.empty()) continue;
    return table_.Error(fmt::format("--{} '{:.60}' fits several columns: {}; rename one", option,
                                    name, Listed(table_, found)));
  }
  return table_.Error(fmt::format("--{} '{:.60}' is not in the header on line {}, which has {}",
                                  option, name, table_.summary().header_line,
                                  Listed(table_, Where(table_, [](int) { return true; }))));
}

absl::Status Columns::Reserve(const Role& role, std::string_view name) {
  if (name.empty()) return absl::OkStatus();
  const absl::StatusOr<int> column = Named(role.name, name);
  if (!column.ok() && name == "none") {
    by_role_[std::string(role.name)] = std::nullopt;
    return absl::OkStatus();
  }
  if (!column.ok()) return column.status();
  if (taken_[*column]) {
    return table_.Error(
        fmt::format("--{} names the column '{:.60}', which has another use", role.name, name));
  }
  Take(*column, role.name);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<int>> Columns::Find(const Role& role) {
  if (const auto known = by_role_.find(role.name); known != by_role_.end()) return known->second;
  for (const std::string_view words : {role.words, role.weaker_words}) {
    std::vector<int> found = Where(table_, [&](int column) {
      const std::string& name = table_.header(column).name;
      return !taken_[column] && (role.whole ? IsAmong(KeyOf(name), words) : HasWord(name, words)) &&
             !HasWord(name, role.unless_words) &&
             (role.suits == nullptr || role.suits(table_, column));
    });
    if (found.empty()) continue;
    if (found.size() > 1) {
      return table_.Error(fmt::format("any of the columns {} may be the one for --{}; say which",
                                      Listed(table_, found), role.name));
    }
    Take(found.front(), role.name);
    return found.front();
  }
  return std::nullopt;
}

absl::StatusOr<int> Columns::Require(const Role& role) {
  FETTLE_ASSIGN_OR_RETURN(const std::optional<int> column, Find(role));
  if (column) return *column;
  return table_.Error(
      fmt::format("give --{0}, to say which column holds the {0}; the header on "
                  "line {1} has {2}",
                  role.name, table_.summary().header_line,
                  Listed(table_, Where(table_, [](int) { return true; }))));
}

void Columns::Take(int column, std::string_view role) {
  taken_[column] = true;
  if (!role.empty()) by_role_[std::string(role)] = column;
}

std::vector<int> Columns::Free() const {
  return Where(table_, [&](int column) { return !taken_[column]; });
}

void Columns::AddTo(Summary& summary) const {
  for (const auto& [role, column] : by_role_) {
    if (column) summary.columns[role.substr(0, role.find("-column"))] = table_.header(*column).text;
  }
}

absl::StatusOr<Names> ReadUnits(const Table& table, int column, Summary& summary) {
  Names units = Distinct(table, column);
  if (FillDown(units)) {
    summary.notes.push_back(fmt::format(
        "An empty cell under '{}' is taken to repeat the one above.", table.header(column).text));
  }
  const bool padded = std::ranges::all_of(
      units.names, [](const std::string& name) { return EmptyFraction(name) != name.npos; });
  for (std::string& name : units.names) {
    if (padded) name.resize(EmptyFraction(name));
    absl::StrReplaceAll({{"\u00A0", " "}}, &name);
  }
  Merge(units, std::vector(units.names));

  absl::flat_hash_map<std::string, const std::string*> by_case;
  for (const std::string& name : units.names) {
    const auto [other, added] = by_case.try_emplace(absl::AsciiStrToLower(name), &name);
    if (added) continue;
    return table.Error(fmt::format(
        "'{:.60}' and '{:.60}' differ only in letter case; write them alike if they are "
        "one unit, and otherwise rename one",
        *other->second, name));
  }
  return units;
}

Names ReadRatings(const Table& table, int column) {
  Names ratings = Distinct(table, column);
  bool numbers = true;
  for (std::string& name : ratings.names) {
    if (IsMissing(name)) name.clear();
    if (NumberIn(name)) name = RatingKey(name);
    numbers &= name.empty() || NumberIn(name);
  }
  std::vector<std::pair<double, std::string>> keys;
  for (const std::string& name : ratings.names) {
    keys.emplace_back(numbers ? NumberIn(name).value_or(0) : 0, RatingKey(name));
  }
  Merge(ratings, keys);
  return ratings;
}

std::string RatingKey(std::string_view text) {
  if (const std::optional<double> number = NumberIn(text)) return fmt::format("{}", *number);
  if (text.size() > 1 && text.ends_with('.')) text.remove_suffix(1);
  return Folded(text);
}

}  // namespace fettle::records
