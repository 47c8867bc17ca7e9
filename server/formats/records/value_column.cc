#include "server/formats/records/value_column.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "server/formats/records/numbers.h"
#include "server/formats/records/words.h"

namespace fettle::records {
namespace {

constexpr std::string_view kReferences =
    "nominal nom initial original design retirement retire required allowable allowance limit "
    "threshold alarm tmin";
constexpr std::string_view kOtherNumbers =
    "id no nr number row order wo by inspector type unit cost price sd stdev stddev sigma failed "
    "failure renewed replaced cml tml point location position repeat replicate date year age hours "
    "installed built";

bool MayHoldValues(const Table& table, int column) {
  const Header& header = table.header(column);
  return IsNamedLikeValues(header) ||
         (HoldsNumbers(table, column) &&
          (!HasWord(header.name, kOtherNumbers) ||
           (!header.unit.empty() && HasWord(header.name, "cml tml point"))));
}

bool ChangesWithinAUnit(const Table& table, const Names& units, int column) {
  std::vector<std::string_view> firsts(units.names.size());
  for (int row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (units.of_row[row] < 0 || IsMissing(cell)) continue;
    std::string_view& first = firsts[units.of_row[row]];
    if (first.empty()) first = cell;
    if (first != cell && RatingKey(first) != RatingKey(cell)) return true;
  }
  return false;
}

// Leaves them as they are if none is to be kept.
template <typename Keeps>
void Narrow(std::vector<int>& columns, const Keeps& keeps) {
  if (columns.size() < 2) return;
  std::vector<int> kept;
  std::ranges::copy_if(columns, std::back_inserter(kept), keeps);
  if (!kept.empty()) columns = std::move(kept);
}

}  // namespace

const Role kValueRole = {
    .name = "value",
    .words = "value reading measurement measured rating result",
    .weaker_words =
        "condition grade state score wear loss thickness depth length crack increase "
        "degradation",
    .unless_words = "id no nr number by type sd unit"};

bool IsNamedLikeValues(const Header& header) {
  return (HasWord(header.name, kValueRole.words) ||
          HasWord(header.name, kValueRole.weaker_words)) &&
         !HasWord(header.name, kValueRole.unless_words);
}

bool IsNamedLikeReference(const Header& header) { return HasWord(header.name, kReferences); }

absl::StatusOr<int> TakeValueColumn(const Table& table, const Names& units, Columns& columns) {
  std::vector<int> left = columns.Free();
  if (left.size() > 1) std::erase_if(left, [&](int i) { return !MayHoldValues(table, i); });
  if (left.empty()) return columns.Require(kValueRole);
  std::vector<std::string> headers;
  for (const int column : left)
    headers.push_back(fmt::format("'{:.40}'", table.header(column).text));

  const auto is_reference = [&](int i) { return IsNamedLikeReference(table.header(i)); };
  const auto changes = [&](int i) { return ChangesWithinAUnit(table, units, i); };
  Narrow(left, changes);
  Narrow(left, [&](int i) { return !is_reference(i) || changes(i); });
  // A column that is just called "Value" is no guess, unless another has a unit or such a word.
  const auto plain = [&](int i) { return IsAmong(KeyOf(table.header(i).name), "value reading"); };
  if (std::ranges::all_of(left, [&](int i) {
        return plain(i) || !HoldsNumbers(table, i) ||
               (table.header(i).unit.empty() && !IsNamedLikeValues(table.header(i)));
      })) {
    Narrow(left, plain);
  }
  if (left.size() > 1 || is_reference(left.front())) {
    return table.Error(fmt::format("give --value, to say which column holds the readings: {:.800}",
                                   fmt::format("{}", fmt::join(headers, ", "))));
  }
  columns.Take(left.front(), kValueRole.name);
  return left.front();
}

}  // namespace fettle::records
