#include "server/formats/records/times.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "server/formats/records/dates.h"
#include "server/formats/records/numbers.h"
#include "server/formats/records/words.h"
#include "server/formats/seconds.h"

namespace fettle::records {
namespace {

constexpr std::string_view kDateWords = "date dates datum fecha timestamp datetime epoch";
constexpr std::string_view kYearWords = "year yr jahr année año installed built commissioned";

constexpr std::array<std::pair<std::string_view, double>, 7> kTimeUnits = {{
    {"s sec secs second seconds", 1},
    {"min mins minute minutes", kMinute},
    {"h hr hrs hour hours", kHour},
    {"d day days", kDay},
    {"w wk wks week weeks", 7 * kDay},
    {"mo month months", kYear / 12},
    {"y yr yrs year years", kYear},
}};

// Years are of equal length, as a model's steps are, and each still starts on its 1 January.
double StartOfYear(double year) { return (year - 1970) * kYear + kDay / 4; }
bool IsYear(double number) { return number >= 1800 && number <= 2200; }

std::optional<double> SecondsPer(const Header& header, const std::string& unit) {
  const std::vector<std::string> words = WordsOf(unit.empty() ? header.text : unit);
  double count = 1;
  std::optional<double> seconds;
  for (const std::string& word : words) {
    const auto names = [&](const auto& known) { return IsAmong(word, known.first); };
    if (const auto found = std::ranges::find_if(kTimeUnits, names); found != kTimeUnits.end()) {
      seconds = found->second;
    } else if (words.size() == 2 && !seconds && NumberIn(word) > 0) {
      count = *NumberIn(word);
    } else if (IsAmong(word, "k x per thousand thousands hundreds million millions") ||
               word.find_first_of("0123456789") != word.npos) {
      return std::nullopt;  // A multiple that is better not guessed.
    }
  }
  if (!unit.empty() && words.size() > (count == 1 ? 1 : 2)) return std::nullopt;
  return seconds ? std::optional(count * *seconds) : std::nullopt;
}

// As 20200304.
std::optional<double> CompactDate(double number) {
  if (number < 1800e4 || number > 2200e4 || number != std::floor(number)) return std::nullopt;
  const int digits = static_cast<int>(number);
  return WrittenDate{.year = digits / 10'000, .month = digits / 100 % 100, .day = digits % 100}
      .Seconds(false);
}

// Turns numbers into dates if their header and their size say that they are.
bool TakeAsDates(const Header& header, std::vector<double>& values) {
  const auto convert = [&](const auto& fits, const auto& seconds) {
    const auto unfit = [&](double value) { return !std::isnan(value) && !fits(value); };
    if (std::ranges::any_of(values, unfit)) return false;
    for (double& value : values) value = std::isnan(value) ? value : seconds(value);
    return true;
  };
  const auto within = [](double low, double high) {
    return [=](double value) { return value >= low && value < high; };
  };
  const bool says_date = HasWord(header.text, kDateWords);
  if ((says_date || HasWord(header.text, kYearWords)) && convert(IsYear, StartOfYear)) return true;
  if (!says_date) return false;
  constexpr double kSpreadsheetDayOf1970 = 25'569;
  return convert(CompactDate, [](double value) { return *CompactDate(value); }) ||
         convert(within(1e4, 8e4),
                 [](double days) { return std::round((days - kSpreadsheetDayOf1970) * kDay); }) ||
         convert(within(1e8, 1e10), [](double seconds) { return seconds; }) ||
         convert(within(1e11, 1e13), [](double milliseconds) { return milliseconds / 1e3; });
}

// Whether the header shows a form such as "ddmmyy".
bool ShowsForm(const Header& header, std::string_view form) {
  return KeyOf(header.text + header.unit).find(form) != std::string::npos;
}

// Of a date such as 20/03/14, if it can have its year first.
std::optional<double> SecondsIfYearFirst(std::string_view text) {
  const std::optional<WrittenDate> date = ParseDate(text, true);
  if (!date || date->order != WrittenDate::Order::kKnown) return std::nullopt;
  const std::optional<double> seconds = date->Seconds(false);
  return seconds && !date->HasDoubtfulCentury(*seconds) ? seconds : std::nullopt;
}

absl::StatusOr<bool> YearComesFirst(const Table& table, int column) {
  if (!table.options().date_order.empty()) return table.options().date_order == "year-first";
  const Header& header = table.header(column);
  if (ShowsForm(header, "yymmdd") && !ShowsForm(header, "yyyy")) return true;
  if (ShowsForm(header, "ddmmyy") || ShowsForm(header, "mmddyy")) return false;
  std::optional<int> doubtful;
  bool only_so = false;
  for (int row = 0; row < table.rows(); ++row) {
    FETTLE_RETURN_IF_ERROR(table.GoOn(row));
    const std::optional<WrittenDate> date = ParseDate(table.cell(row, column));
    if (!date || date->order == WrittenDate::Order::kKnown) continue;
    const std::optional<double> seconds = SecondsIfYearFirst(table.cell(row, column));
    if (!seconds) return false;
    only_so |= !date->Seconds(false) && !date->Seconds(true);
    if (!doubtful && seconds != date->Seconds(false)) doubtful = row;
  }
  if (only_so || !doubtful) return only_so;
  return table.Error(
      {*doubtful, fmt::format("'{}' may have the year first or last, and no row settles it; give "
                              "--date-order day-first, month-first or year-first",
                              table.cell(*doubtful, column))});
}

// Whether the month comes first in dates such as 03/04/2020.
absl::StatusOr<bool> MonthComesFirst(const Table& table, int column) {
  const std::string& given = table.options().date_order;
  if (given == "day-first" || given == "month-first") return given == "month-first";
  std::optional<int> day_first;  // Each the first row that shows it.
  std::optional<int> month_first;
  std::optional<int> doubtful;
  for (int row = 0; row < table.rows(); ++row) {
    FETTLE_RETURN_IF_ERROR(table.GoOn(row));
    const std::optional<WrittenDate> date = ParseDate(table.cell(row, column));
    if (!date || date->order == WrittenDate::Order::kKnown || date->day == date->month) continue;
    const bool as_day = date->Seconds(false).has_value();
    const bool as_month = date->Seconds(true).has_value();
    if (as_day && !as_month && !day_first) day_first = row;
    if (as_month && !as_day && !month_first) month_first = row;
    if (as_day && as_month && !doubtful && date->order == WrittenDate::Order::kOpen) doubtful = row;
  }
  if (day_first && month_first) {
    return table.Error(
        {*month_first, fmt::format("'{}' has the month first, but '{}' on line {} has the day "
                                   "first; write all dates in one order",
                                   table.cell(*month_first, column), table.cell(*day_first, column),
                                   table.line(*day_first))});
  }
  if (day_first || month_first || !doubtful) return month_first.has_value();
  if (ShowsForm(table.header(column), "ddmmyy")) return false;
  if (ShowsForm(table.header(column), "mmddyy")) return true;
  return table.Error(
      {*doubtful, fmt::format("'{}' may have the day or the month first, and no row settles it; "
                              "give --date-order day-first or --date-order month-first",
                              table.cell(*doubtful, column))});
}

bool HoldsDates(const Table& table, int column) {
  const std::vector<std::string_view> sample = SampleOf(table, column);
  const auto is_date = [](std::string_view cell) { return ParseDate(cell) && !NumberIn(cell); };
  return 2 * std::ranges::count_if(sample, is_date) > std::ssize(sample);
}

absl::StatusOr<Times> ReadDates(const Table& table, int column, BadRows& bad) {
  Times times{std::vector(table.rows(), kNan), true, 1};
  FETTLE_ASSIGN_OR_RETURN(const bool year_first, YearComesFirst(table, column));
  std::optional<bool> month_first;
  for (int row = 0; row < table.rows(); ++row) {
    FETTLE_RETURN_IF_ERROR(table.GoOn(row));
    const std::string_view cell = table.cell(row, column);
    const std::optional<WrittenDate> date = ParseDate(cell, year_first);
    if (date && date->order != WrittenDate::Order::kKnown && !month_first) {
      FETTLE_ASSIGN_OR_RETURN(month_first, MonthComesFirst(table, column));
    }
    const auto seconds = date ? date->Seconds(month_first.value_or(false)) : std::nullopt;
    if (seconds && date->HasDoubtfulCentury(*seconds)) {
      FETTLE_RETURN_IF_ERROR(
          bad.Add(row, column, "is in the future or long ago; write its year in full"));
    } else if (seconds) {
      times.values[row] = *seconds;
    } else if (!IsMissing(cell)) {
      FETTLE_RETURN_IF_ERROR(bad.Add(
          row, column, date ? "is no day of the calendar" : "is not a date, such as 2024-03-31"));
    }
  }
  return times;
}

}  // namespace

absl::StatusOr<Times> ReadTimes(const Table& table, int column, std::span<const int> peers,
                                BadRows& bad) {
  if (HoldsDates(table, column)) return ReadDates(table, column, bad);
  FETTLE_ASSIGN_OR_RETURN(Numbers numbers, ReadNumbers(table, column, peers, bad));
  Times times{std::move(numbers.values)};
  times.dated = TakeAsDates(table.header(column), times.values);
  times.seconds_per_time = times.dated ? 1 : SecondsPer(table.header(column), numbers.unit);
  return times;
}

absl::StatusOr<double> DateIn(std::string_view text, const ReadOptions& options) {
  if (const std::optional<double> year = NumberIn(text); year && IsYear(*year)) {
    return StartOfYear(*year);
  }
  const std::string& order = options.date_order;
  if (const std::optional<WrittenDate> date = ParseDate(text, order == "year-first")) {
    const std::optional<double> day_first = date->Seconds(false);
    const std::optional<double> month_first = date->Seconds(true);
    const auto seconds = order == "month-first" || !day_first ? month_first : day_first;
    const bool open =
        date->order == WrittenDate::Order::kOpen && month_first && month_first != seconds;
    const bool settled = order == "day-first" || order == "month-first" ||
                         date->order == WrittenDate::Order::kKnown ||
                         (!open && !SecondsIfYearFirst(text));
    if (seconds && settled && !date->HasDoubtfulCentury(*seconds)) return *seconds;
  }
  return absl::InvalidArgumentError(
      fmt::format("expected a date such as 2024-03-31, not '{:.60}'", text));
}

bool HoldsTimes(const Table& table, int column) {
  return HoldsDates(table, column) || HoldsNumbers(table, column);
}

}  // namespace fettle::records
