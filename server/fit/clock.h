// The time of a fit: its unit, where ages count from, and the model's step.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/fit/lives.h"
#include "server/fit/births.h"
#include "server/formats/records/histories.h"

namespace fettle::server {

struct FitClock {
  bool dated = false;
  bool calendar = false;          // Time 0 is not when the units were new.
  double scale = 1;               // How much of the records' time makes one of the fit's.
  std::optional<double> seconds;  // In one of the fit's.
  std::string unit;               // In the singular, if it is known.
  std::string units;              // In the plural, or else the column's name.

  // "year", or "unit of Megacycles".
  std::string One() const { return unit.empty() ? "unit of " + units : unit; }
};

// `kind`, `time_unit` and `start` are as `v1::FitOptions` has them.
absl::StatusOr<FitClock> ReadClock(const records::Histories& histories, std::string_view kind,
                                   const std::string& time_unit, std::optional<double> start);

// The units' readings, cut at their renewals.
fit::Lives SplitIntoLives(const records::Table& table, const records::Histories& histories,
                          const FitClock& clock, const Births& births);

// The step that was asked for, if any, in the fit's time.
absl::StatusOr<std::optional<double>> ReadStep(std::string_view text, const FitClock& clock,
                                               const fit::Lives& lives);

// The usual gap between readings, or a multiple or a part of it, so that `life` takes at least
// `fewest` steps and not too many to solve quickly.
double ChooseStep(const fit::Lives& lives, double life, double fewest, const FitClock& clock);

// As a model's `step_length`, such as "3mo". Empty if the time has no known length.
std::string StepLength(double step, const FitClock& clock);

}  // namespace fettle::server
