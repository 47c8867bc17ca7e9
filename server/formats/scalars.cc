#include "server/formats/scalars.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "core/base/errors.h"
#include "core/expression/typography.h"
#include "server/formats/seconds.h"

namespace fettle::server {
namespace {

struct TimeUnit {
  std::string_view symbol;
  std::string_view word;
  double seconds;
};

constexpr double kLongestSeconds = 10'000 * kYear;  // What a protobuf Duration can hold.

// No "m", which could be a minute or a month.
constexpr std::array<TimeUnit, 8> kTimeUnits = {{{"ms", "millisecond", 1e-3},
                                                 {"s", "second", 1},
                                                 {"min", "minute", kMinute},
                                                 {"h", "hour", kHour},
                                                 {"d", "day", kDay},
                                                 {"w", "week", 7 * kDay},
                                                 {"mo", "month", kYear / 12},
                                                 {"y", "year", kYear}}};

}  // namespace

absl::StatusOr<double> ParseNumber(std::string_view text) {
  double number = 0;
  if (absl::SimpleAtod({text.data(), text.size()}, &number) && std::isfinite(number)) return number;
  FETTLE_ASSIGN_OR_RETURN(const std::string plain, WithKeyboardSigns(text));
  if (absl::SimpleAtod(plain, &number) && std::isfinite(number)) return number;
  const bool has_comma = text.find(',') != std::string_view::npos;
  return absl::InvalidArgumentError(
      fmt::format("expected a finite number, not '{:.60}'{}", text,
                  has_comma ? "; write decimals with a point, and no other separator" : ""));
}

absl::StatusOr<double> ParseSeconds(std::string_view text) {
  const std::size_t digits = text.find_last_of("0123456789. ") + 1;
  const absl::StatusOr<double> count = ParseNumber(text.substr(0, digits));
  const std::string name = absl::AsciiStrToLower(std::string(text.substr(digits)));
  for (const TimeUnit& unit : kTimeUnits) {
    const bool named =
        name == unit.symbol || name == unit.word || name == fmt::format("{}s", unit.word);
    if (!named || !count.ok()) continue;
    const double seconds = *count * unit.seconds;
    if (seconds > 0 && seconds <= kLongestSeconds) return seconds;
    return absl::InvalidArgumentError("must be above 0 and at most 10,000 years");
  }
  return absl::InvalidArgumentError(fmt::format(
      "expected a number and one of ms, s, min, h, d, w, mo and y, such as 30d, not '{:.60}'",
      text));
}

}  // namespace fettle::server
