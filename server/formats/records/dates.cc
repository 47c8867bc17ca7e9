#include "server/formats/records/dates.h"

#include <array>
#include <chrono>
#include <string>

#include "absl/strings/ascii.h"
#include "server/formats/records/words.h"

namespace fettle::records {
namespace {

constexpr std::size_t kLongestDate = 64;
constexpr std::array<std::string_view, 12> kMonths = {
    "jan january januar jän janv janvier ene enero",
    "feb february februar févr février febrero",
    "mar march mär märz mrz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august août ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre"};
constexpr std::string_view kFillers =
    "st nd rd th of de at mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday "
    "thursday friday saturday sunday";

struct Digits {
  int value = 0;
  int count = 0;
};

Digits TakeDigits(std::string_view& text, int most) {
  Digits digits;
  for (; digits.count < most && !text.empty() && absl::ascii_isdigit(text[0]); ++digits.count) {
    digits.value = 10 * digits.value + (text[0] - '0');
    text.remove_prefix(1);
  }
  return digits;
}

bool Take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

// How far ahead of UTC.
std::optional<int> ZoneSeconds(std::string_view text) {
  if (Take(text, "z") || Take(text, "utc") || Take(text, "gmt")) text = Trim(text);
  if (text.empty()) return 0;
  const int sign = Take(text, "+") ? 1 : Take(text, "-") ? -1 : 0;
  const Digits hours = TakeDigits(text, 2);
  Take(text, ":");
  const Digits minutes = TakeDigits(text, 2);
  if (sign == 0 || hours.count == 0 || hours.value > 14 || minutes.value > 59 || !text.empty()) {
    return std::nullopt;
  }
  return sign * (3'600 * hours.value + 60 * minutes.value);
}

std::optional<double> ClockSeconds(std::string_view text) {
  Digits hours = TakeDigits(text, 2);
  Take(text, ":");
  const Digits minutes = TakeDigits(text, 2);
  double seconds = Take(text, ":") ? TakeDigits(text, 2).value : 0;
  if (Take(text, ".") || Take(text, ",")) {
    for (double place = 0.1; !text.empty() && absl::ascii_isdigit(text[0]); place /= 10) {
      seconds += place * TakeDigits(text, 1).value;
    }
  }
  if (hours.count == 0 || hours.value > 24 || minutes.count != 2 || minutes.value > 59 ||
      seconds >= 61) {
    return std::nullopt;
  }
  const std::string folded = Folded(Trim(text));
  std::string_view rest = folded;
  const bool afternoon = Take(rest, "pm") || Take(rest, "p.m.");
  if (afternoon || Take(rest, "am") || Take(rest, "a.m.")) {
    if (hours.value > 12) return std::nullopt;
    hours.value = hours.value % 12 + (afternoon ? 12 : 0);
  }
  const std::optional<int> zone = ZoneSeconds(Trim(rest));
  if (!zone) return std::nullopt;
  return 3'600 * hours.value + 60 * minutes.value + seconds - *zone;
}

// The numbers of a day, and its month if that is named.
struct Parts {
  std::array<Digits, 3> numbers;
  int count = 0;
  int named_month = 0;
};

bool IsMark(char c) { return c == '-' || c == '/' || c == '.' || c == ' ' || c == ','; }

std::optional<Parts> PartsOf(std::string_view text) {
  Parts parts;
  while (!text.empty()) {
    if (IsMark(text[0])) {
      text.remove_prefix(1);
    } else if (absl::ascii_isdigit(text[0])) {
      if (parts.count == 3) return std::nullopt;
      const int count = (parts.numbers[parts.count++] = TakeDigits(text, 5)).count;
      if (count == 3 || count == 5) return std::nullopt;
    } else {
      const std::string_view word = text.substr(0, text.find_first_of("-/. ,0123456789"));
      text.remove_prefix(word.size());
      const std::string folded = Folded(word);
      if (IsAmong(folded, kFillers)) continue;
      if (parts.named_month != 0) return std::nullopt;
      for (int i = 0; i < 12; ++i) {
        if (IsAmong(folded, kMonths[i])) parts.named_month = i + 1;
      }
      if (parts.named_month == 0) return std::nullopt;
    }
  }
  return parts;
}

int ThisYear() {
  const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
  return static_cast<int>(std::chrono::year_month_day(today).year());
}

// Of two digits, the latest that has begun.
std::optional<int> YearOf(const Digits& digits) {
  if (digits.count == 1) return std::nullopt;
  if (digits.count == 4) return digits.value;
  const int now = ThisYear();
  return now - (now - digits.value) % 100;
}

std::optional<WrittenDate> ParseDay(std::string_view text, bool short_year_first) {
  const std::optional<Parts> parts = PartsOf(text);
  if (!parts || parts->count == 0) return std::nullopt;
  const auto& [first, second, third] = parts->numbers;
  const Digits& last = parts->numbers[parts->count - 1];
  const bool whole = parts->count + (parts->named_month != 0) == 3;
  const bool year_first = first.count == 4 || (short_year_first && whole && last.count != 4);
  const Digits& written_year = year_first ? first : last;
  const std::optional<int> year = YearOf(written_year);
  if (!year) return std::nullopt;
  WrittenDate date{.short_year = written_year.count == 2, .year = *year};
  if (parts->named_month != 0) {
    if (parts->count == 3) return std::nullopt;
    date.month = parts->named_month;
    if (parts->count == 2) date.day = (year_first ? second : first).value;
  } else if (parts->count == 3) {
    date.month = second.value;
    date.day = (year_first ? third : first).value;
    const bool dotted = text.find('.') != text.npos;
    if (!year_first) date.order = dotted ? WrittenDate::Order::kDotted : WrittenDate::Order::kOpen;
  } else {
    // A month of a year, which must not be taken from a number such as 3.2020 or -1 2020.
    const bool joined = text.find_first_of("-/", 1) != text.npos;
    if (parts->count != 2 || !joined || year_first == (second.count == 4)) return std::nullopt;
    date.month = (year_first ? second : first).value;
  }
  return date;
}

}  // namespace

std::optional<double> WrittenDate::Seconds(bool month_first) const {
  const bool swapped = month_first && order != Order::kKnown;
  if (year < 1'000 || month > 31 || day > 31) return std::nullopt;
  const std::chrono::year_month_day date =
      std::chrono::year(year) / (swapped ? day : month) / (swapped ? month : day);
  if (!date.ok()) return std::nullopt;
  return 86'400.0 * std::chrono::sys_days(date).time_since_epoch().count() + clock_seconds;
}

bool WrittenDate::HasDoubtfulCentury(double seconds) const {
  constexpr int kMostYearsBack = 80;
  if (!short_year) return false;
  const auto tomorrow = std::chrono::system_clock::now() + std::chrono::days(1);
  return year < ThisYear() - kMostYearsBack ||
         seconds > std::chrono::duration<double>(tomorrow.time_since_epoch()).count();
}

std::optional<WrittenDate> ParseDate(std::string_view text, bool year_first) {
  if (text.size() > kLongestDate) return std::nullopt;
  std::string plain;
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x80) continue;
    text = plain = Plain(text);
    break;
  }
  std::size_t clock = text.find(':');
  if (clock == text.npos) return ParseDay(text, year_first);
  for (int i = 0; i < 2 && clock > 0 && absl::ascii_isdigit(text[clock - 1]); ++i) --clock;
  if (clock == 0 || absl::ascii_isdigit(text[clock - 1])) return std::nullopt;
  std::optional<WrittenDate> date = ParseDay(text.substr(0, clock - 1), year_first);
  const std::optional<double> seconds = ClockSeconds(text.substr(clock));
  if (!date || !seconds) return std::nullopt;
  date->clock_seconds = *seconds;
  return date;
}

}  // namespace fettle::records
