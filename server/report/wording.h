// Numbers, times and lists as a page writes them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fettle::report {

// To so many significant digits, but never rounding those before the point: "12,345", "0.0123".
std::string Number(double value, int digits = 3);

// The same, but it keeps its last zeros, as a measured figure does: "3.40".
std::string Measured(double value, int digits = 3);

// A share as "0.31%". Only 0 and 1 are written as 0% and 100%.
std::string Percent(double share);

// "load = 0.5". What a solver leaves of a 0 is written as 0.
std::string Setting(std::string_view control, double value);

// "12% to 16%", or "91.8% to 92.4%".
std::string PercentsBetween(double low, double high);

// A part of a cost, which is "≈ 0" if it is nothing beside the whole.
std::string PartOf(double whole, double part);

// "1.02 to 1.04", with the digits that it takes to tell the ends apart.
std::string Between(double low, double high);

// "1 asset", "1,200 assets".
std::string Count(double count, std::string_view noun);

// "wall (mm)".
std::string WithUnit(std::string_view name, std::string_view unit);

// "a, b and c", or with more than `most`, "a, b and 7 more".
std::string Listed(const std::vector<std::string>& items, int most = 12);

std::string Capitalised(std::string text);

// "2027-04-05", in UTC.
std::string Date(std::int64_t unix_seconds);

// "assets/p-1" as "p-1".
std::string_view IdOf(std::string_view name);

// Tells steps as real time, where the model says how long one lasts.
class Clock {
 public:
  struct Unit {
    std::string name;  // In the plural.
    double per_step;
  };

  Clock() = default;
  explicit Clock(double step_seconds) : step_seconds_(step_seconds) {}

  // For time that the calendar does not measure, such as load cycles.
  explicit Clock(Unit own) : own_(std::move(own)) {}

  // The unit that suits a span of so many steps.
  Unit UnitFor(double steps) const;

  // "2.5 years", or "10 steps".
  std::string Span(double steps) const;

  bool real() const { return step_seconds_ || own_; }

 private:
  std::optional<double> step_seconds_;
  std::optional<Unit> own_;
};

}  // namespace fettle::report
