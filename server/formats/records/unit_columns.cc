#include "server/formats/records/unit_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "server/formats/records/numbers.h"
#include "server/formats/records/words.h"

namespace fettle::records {
namespace {

constexpr std::string_view kPoints = "cml tml point";
constexpr std::string_view kPlaces = "location position spot side";
constexpr std::string_view kNoPlaces =
    "inspector operator by crew technician method gauge instrument note notes comment comments "
    "remark remarks source status repeat replicate rep trial time date sd stdev stddev sigma "
    "failed "
    "failure temperature temp cost value thickness loss wear";
constexpr std::string_view kSerials = "id no nr number row line index record order wo";

bool NumbersTheRows(const Table& table, int column) {
  const std::vector<std::string_view> sample = SampleOf(table, column);
  return HasWord(table.header(column).name, kSerials) &&
         std::set(sample.begin(), sample.end()).size() == sample.size();
}

// Where either has no name, there is none.
Names Joined(const Names& first, const Names& second) {
  std::map<std::pair<int, int>, int> places;
  for (std::size_t row = 0; row < first.of_row.size(); ++row) {
    const std::pair key(first.of_row[row], second.of_row[row]);
    if (key.first >= 0 && key.second >= 0) places.try_emplace(key);
  }
  std::vector<std::pair<std::string, int*>> named;
  named.reserve(places.size());
  for (auto& [key, place] : places) {
    named.emplace_back(first.names[key.first] + "/" + second.names[key.second], &place);
  }
  std::ranges::sort(named);
  Names joined;
  for (auto& [name, place] : named) {
    *place = static_cast<int>(joined.names.size());
    joined.names.push_back(std::move(name));
  }
  for (std::size_t row = 0; row < first.of_row.size(); ++row) {
    const auto found = places.find({first.of_row[row], second.of_row[row]});
    joined.of_row.push_back(found == places.end() ? -1 : found->second);
  }
  return joined;
}

}  // namespace

std::vector<std::string_view> UnitHeadersIn(const Columns& columns, std::string_view option) {
  if (columns.Named(kUnitRole.name, option).ok()) return {option};
  std::vector<std::string_view> headers;
  for (const auto header : absl::StrSplit(absl::string_view(option.data(), option.size()), ',')) {
    headers.push_back(Trim({header.data(), header.size()}));
  }
  return headers;
}

absl::Status UnitColumns::Reserve(Columns& columns, std::string_view option) {
  if (option.empty()) return absl::OkStatus();
  std::vector<std::string_view> headers = UnitHeadersIn(columns, option);
  pools_ = headers.size() > 1 && headers.back() == "none";
  if (pools_) headers.pop_back();
  for (const std::string_view header : headers) {
    FETTLE_ASSIGN_OR_RETURN(columns_.emplace_back(), columns.Named(kUnitRole.name, header));
    FETTLE_RETURN_IF_ERROR(columns.Reserve(kUnitRole, header));
  }
  return absl::OkStatus();
}

absl::Status UnitColumns::Require(Columns& columns) {
  if (!columns_.empty()) return absl::OkStatus();
  FETTLE_ASSIGN_OR_RETURN(columns_.emplace_back(), columns.Require(kUnitRole));
  return absl::OkStatus();
}

int UnitColumns::EmptyAt(int row) const {
  const auto empty =
      std::ranges::find_if(columns_, [&](int column) { return table_.cell(row, column).empty(); });
  return empty == columns_.end() ? columns_.front() : *empty;
}

absl::StatusOr<Names> UnitColumns::Read(Summary& summary) const {
  FETTLE_ASSIGN_OR_RETURN(Names units, ReadUnits(table_, columns_.front(), summary));
  std::string& headers = summary.columns["unit"] = table_.header(columns_.front()).text;
  for (const int column : std::span(columns_).subspan(1)) {
    FETTLE_ASSIGN_OR_RETURN(const Names parts, ReadUnits(table_, column, summary));
    units = Joined(units, parts);
    headers += "/" + table_.header(column).text;
    if (const auto twice = std::ranges::adjacent_find(units.names); twice != units.names.end()) {
      return table_.Error(fmt::format("two units would both be named '{:.60}'", *twice));
    }
  }
  return units;
}

std::vector<int> UnitColumns::PossiblePoints(std::vector<int> spare) const {
  std::erase_if(spare, [&](int column) {
    const std::string& name = table_.header(column).name;
    if (pools_) return true;
    if (HasWord(name, kPoints) || HasWord(name, kPlaces)) return false;
    return HasWord(name, kNoPlaces) || NumbersTheRows(table_, column);
  });
  return spare;
}

absl::Status UnitColumns::CheckSamePoint(std::span<const int> points, int row, int other,
                                         bool same_time) const {
  for (const int column : points) {
    const std::string_view here = table_.cell(row, column);
    const std::string_view there = table_.cell(other, column);
    if (here == there || here.empty() || there.empty()) continue;
    const Header& header = table_.header(column);
    if (!same_time && (!HasWord(header.name, kPoints) || HasWord(header.name, "dew set"))) continue;
    std::string unit;
    for (const int part : columns_) unit += table_.header(part).name + ",";
    return table_.Error(
        {std::max(row, other),
         fmt::format("'{0:.60}' tells this reading from that of the same unit on line {1}; give "
                     "--unit '{2:.120}{0:.60}' if it names measuring points, or --unit "
                     "'{2:.120}none' if both are of the same wear",
                     header.name, table_.line(std::min(row, other)), unit)});
  }
  return absl::OkStatus();
}

}  // namespace fettle::records
