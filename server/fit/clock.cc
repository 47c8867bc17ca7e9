#include "server/fit/clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/base/errors.h"
#include "core/base/tally.h"
#include "server/formats/scalars.h"

namespace fettle::server {
namespace {

constexpr double kMostSteps = 80;  // In a life.

double SecondsIn(std::string_view unit) { return *ParseSeconds(fmt::format("1{}", unit)); }

bool IsWhole(double count) { return count > 0.5 && std::abs(count - std::round(count)) < 1e-7; }

// The round length of the calendar that is nearest to `seconds` from below, or just above.
double RoundLength(double seconds) {
  for (const char* text :
       {"10y", "5y", "2y",  "1y", "6mo", "3mo", "2mo",   "1mo",   "2w",   "1w",
        "2d",  "1d", "12h", "6h", "2h",  "1h",  "30min", "10min", "5min", "1min"}) {
    if (const double length = *ParseSeconds(text); length <= 1.1 * seconds) return length;
  }
  return seconds;
}

// The least of 1, 2, 4, 5, 10, 20 and so on that is at least `number`.
double RoundFactor(double number) {
  const double decade = std::pow(10, std::floor(std::log10(std::max(number, 1.0))));
  for (const double digit : {1, 2, 4, 5}) {
    if (digit * decade >= number) return digit * decade;
  }
  return 10 * decade;
}

// Whether the units are alike at their first readings, and not at time 0: then the times are those
// of a clock that they share, and joined when they were new.
bool BeginAlike(const records::Histories& histories, std::optional<double> start) {
  std::vector<records::Entry> firsts;
  double change = 0;  // From each unit's first reading to its next, summed.
  double time = 0;
  for (int unit = 0; unit < histories.size(); ++unit) {
    const records::Entry* first = nullptr;
    for (const records::Entry& entry : histories.of(unit)) {
      if (entry.kind == records::Entry::Kind::kRenewal) break;
      if (entry.kind != records::Entry::Kind::kReading) continue;
      if (first == nullptr) {
        firsts.push_back(*(first = &entry));
      } else if (entry.time > first->time) {
        change += entry.value - first->value;
        time += entry.time - first->time;
        break;
      }
    }
  }
  if (firsts.size() < 3 || time == 0) return false;
  Tally as_seen;
  Tally at_zero;
  for (const records::Entry& first : firsts) {
    as_seen.Add(first.value);
    at_zero.Add(first.value - change / time * first.time);
  }
  if (as_seen.standard_error() == 0 && histories.ratings.empty()) {
    return std::ranges::max(firsts, {}, &records::Entry::time).time > 0 &&
           start.value_or(as_seen.mean()) == as_seen.mean();
  }
  // By more than luck gives so many units.
  return as_seen.standard_error() * (1.2 + 4 / std::sqrt(as_seen.count())) <
         at_zero.standard_error();
}

}  // namespace

absl::StatusOr<FitClock> ReadClock(const records::Histories& histories, std::string_view kind,
                                   const std::string& time_unit, std::optional<double> start) {
  FitClock clock = {.dated = histories.dated,
                    .seconds = histories.seconds_per_time,
                    .unit = histories.time_header.unit};
  const auto [first, last] = std::ranges::minmax(histories.entries, {}, &records::Entry::time);
  const double span = last.time - first.time;
  if (clock.dated) {
    if (!time_unit.empty()) return FieldError("time_unit", "is not for dates");
    clock.unit = span > 2 * SecondsIn("year")  ? "year"
                 : span > 2 * SecondsIn("day") ? "day"
                                               : "hour";
    clock.units = clock.unit + "s";
    clock.seconds = clock.scale = SecondsIn(clock.unit);
    clock.calendar = true;
    return clock;
  }
  if (kind == "age" && first.time < 0) {
    return FieldError("clock", fmt::format("cannot be 'age', since one time is {}", first.time));
  }
  const bool far_from_zero = first.time < 0 || (span > 0 && first.time > 3 * span);
  clock.calendar =
      kind.empty() ? far_from_zero || BeginAlike(histories, start) : kind == "calendar";
  if (!time_unit.empty()) {
    absl::StatusOr<double> seconds = ParseSeconds(time_unit);
    if (!seconds.ok()) seconds = ParseSeconds("1" + time_unit);
    clock.seconds = seconds.ok() ? std::optional(*seconds) : std::nullopt;
    clock.unit = time_unit;
  }
  clock.units = clock.unit.empty() ? histories.time_header.name : clock.unit;
  for (const char* unit : {"second", "minute", "hour", "day", "week", "month", "year"}) {
    if (clock.seconds != SecondsIn(unit)) continue;
    clock.unit = unit;
    clock.units = clock.unit + "s";
  }
  return clock;
}

fit::Lives SplitIntoLives(const records::Table& table, const records::Histories& histories,
                          const FitClock& clock, const Births& births) {
  fit::Lives lives;
  std::vector<fit::Reading> readings;
  for (int unit = 0; unit < histories.size(); ++unit) {
    const std::span<const records::Entry> entries = histories.of(unit);
    const std::optional<double> stated = births.empty() ? std::nullopt : births[unit];
    fit::Life life = {.unit = unit, .age_known = stated || !clock.calendar};
    double birth = stated.value_or(clock.calendar && !entries.empty() ? entries.front().time : 0);
    readings.clear();
    for (const records::Entry& entry : entries) {
      if (entry.kind == records::Entry::Kind::kReading) {
        readings.push_back(
            {(entry.time - birth) / clock.scale, entry.value, table.line(entry.row)});
      } else if (entry.kind == records::Entry::Kind::kRenewal) {
        lives.Add(life, readings);
        readings.clear();
        life.renewed = life.age_known = true;
        birth = entry.time;
      }
    }
    lives.Add(life, readings);
  }
  return lives;
}

absl::StatusOr<std::optional<double>> ReadStep(std::string_view text, const FitClock& clock,
                                               const fit::Lives& lives) {
  if (text.empty()) return std::nullopt;
  if (const absl::StatusOr<double> number = ParseNumber(text); number.ok()) {
    if (*number <= 0) return FieldError("step", "must be above 0");
    // A column of years is read as dates.
    const bool in_years = clock.unit == "year" && std::ranges::all_of(fit::Gaps(lives), IsWhole);
    if (!clock.dated || in_years) return *number;
    return FieldError(
        "step",
        fmt::format("needs a unit, as in {0}d or {0}y, since the times are dates", *number));
  }
  const absl::StatusOr<double> seconds = ParseSeconds(text);
  if (!seconds.ok()) return FieldError("step", std::string(seconds.status().message()));
  if (clock.seconds) return *seconds / *clock.seconds;
  return FieldError(
      "step", "is a length of time, but the times have no unit; give a number, or the time unit");
}

double ChooseStep(const fit::Lives& lives, double life, double fewest, const FitClock& clock) {
  const std::vector<double> gaps = fit::Gaps(lives);
  const double median = fit::Median(gaps);
  const double gap = median / fit::PartsToGrid(gaps, median, 3).value_or(1);
  if (clock.dated) {
    return RoundLength(std::clamp(gap, life / kMostSteps * 1.5, life / fewest) * clock.scale) /
           clock.scale;
  }
  return gap * RoundFactor(life / gap / kMostSteps) / RoundFactor(fewest * gap / life);
}

std::string StepLength(double step, const FitClock& clock) {
  if (!clock.seconds) return "";
  const double seconds = step * *clock.seconds;
  std::string length = fmt::format("{:.12g}s", seconds);
  for (const char* unit : {"min", "h", "d", "mo", "y"}) {
    const double count = seconds / SecondsIn(unit);
    if (IsWhole(count) || clock.seconds == SecondsIn(unit))
      length = fmt::format("{:.9g}{}", count, unit);
    if (IsWhole(count) && clock.seconds == SecondsIn(unit)) break;
  }
  return seconds >= 1e-3 && ParseSeconds(length).ok() ? length : "";
}

}  // namespace fettle::server
