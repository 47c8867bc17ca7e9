#include "server/report/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/time/time.h"
#include "server/formats/seconds.h"
#include "server/report/markup.h"

namespace fettle::report {
namespace {

constexpr std::size_t kMaxListedBytes = 60;

std::string WithoutTrailingZeros(std::string digits) {
  if (digits.find('.') == std::string::npos) return digits;
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.back() == '.') digits.pop_back();
  return digits;
}

std::string Magnitude(double size, int digits) {
  if (size < 1e-4 || size >= 1e12) {
    const std::string text = fmt::format("{:.{}e}", size, digits - 1);
    const std::size_t mark = text.find('e');
    return fmt::format("{}e{}", text.substr(0, mark), std::stoi(text.substr(mark + 1)));
  }
  const int decimals = std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(size))));
  std::string text = fmt::format("{:.{}f}", size, decimals);
  for (int at = static_cast<int>(std::min(text.find('.'), text.size())) - 3; at > 0; at -= 3) {
    text.insert(at, 1, ',');
  }
  return text;
}

}  // namespace

std::string Number(double value, int digits) {
  const std::string text = Measured(value, digits);
  const std::size_t exponent = std::min(text.find('e'), text.size());
  return WithoutTrailingZeros(text.substr(0, exponent)) + text.substr(exponent);
}

std::string Measured(double value, int digits) {
  if (std::isnan(value)) return "unknown";
  if (value == 0) return "0";
  return (value < 0 ? "−" : "") + (std::isinf(value) ? "∞" : Magnitude(std::abs(value), digits));
}

std::string Percent(double share) {
  if (share > 0.999 && share < 1) return "over 99.9%";
  if (share > 0 && share < 1e-6) return "under 0.0001%";
  return Number(100 * share, share > 0.99 ? 3 : 2) + "%";
}

std::string Setting(std::string_view control, double value) {
  return fmt::format("{} = {}", control, Number(std::abs(value) < 1e-15 ? 0 : value));
}

std::string Between(double low, double high) {
  constexpr int kMostDigits = 7;
  int digits = 3;
  if (low == high) return Number(low, kMostDigits) + " to " + Number(high, kMostDigits);
  while (digits < kMostDigits && Number(low, digits) == Number(high, digits)) ++digits;
  return Measured(low, digits) + " to " + Measured(high, digits);
}

std::string PercentsBetween(double low, double high) {
  if (Percent(low) != Percent(high)) return Percent(low) + " to " + Percent(high);
  return Measured(100 * low) + "% to " + Measured(100 * high) + "%";
}

std::string PartOf(double whole, double part) {
  return part != 0 && std::abs(part) < 1e-5 * std::abs(whole) ? "≈ 0" : Measured(part);
}

std::string Count(double count, std::string_view noun) {
  const std::string number = Number(count);
  return fmt::format("{} {}{}", number, noun, number == "1" ? "" : "s");
}

std::string WithUnit(std::string_view name, std::string_view unit) {
  return unit.empty() ? std::string(name) : fmt::format("{} ({})", name, unit);
}

std::string Listed(const std::vector<std::string>& items, int most) {
  const int count = static_cast<int>(items.size());
  const int named = std::min(count, most);
  std::string text;
  for (int i = 0; i < named; ++i) {
    if (i > 0) text += i + 1 == count ? " and " : ", ";
    text += Shortened(items[i], kMaxListedBytes);
  }
  return named == count ? text : fmt::format("{} and {} more", text, Number(count - named));
}

std::string Capitalised(std::string text) {
  if (!text.empty()) text.front() = absl::ascii_toupper(text.front());
  return text;
}

std::string Date(std::int64_t unix_seconds) {
  return absl::FormatTime("%Y-%m-%d", absl::FromUnixSeconds(unix_seconds), absl::UTCTimeZone());
}

std::string_view IdOf(std::string_view name) { return name.substr(name.find('/') + 1); }

Clock::Unit Clock::UnitFor(double steps) const {
  if (!step_seconds_) return own_.value_or(Unit{"steps", 1});
  const double step = *step_seconds_;
  const double span = steps * step;
  // A step such as 250h counts running hours, which are not the calendar's.
  const bool in_hours =
      step < kYear && std::fmod(step, 10 * kHour) == 0 && std::fmod(step, kDay) != 0;
  if (span < 2 * kMinute) return {"seconds", step};
  if (span < 2 * kHour) return {"minutes", step / kMinute};
  if (in_hours || (span < 4 * kDay && step < kDay)) return {"hours", step / kHour};
  if (span < 120 * kDay && std::fmod(step, kYear / 12) != 0) return {"days", step / kDay};
  if (span < 2 * kYear && step < kYear) return {"months", 12 * step / kYear};
  return {"years", step / kYear};
}

std::string Clock::Span(double steps) const {
  const Unit unit = UnitFor(steps);
  const double count = steps * unit.per_step;
  if (own_) return Number(count) + " " + unit.name;
  return Count(count >= 1 && count < 100 ? std::round(10 * count) / 10 : count,
               unit.name.substr(0, unit.name.size() - 1));
}

}  // namespace fettle::report
