#include "server/fleet/readings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "server/formats/records/columns.h"
#include "server/formats/records/words.h"
#include "server/records/fingerprint.h"

namespace fettle::server {
namespace {

using records::Entry;
using Kind = Entry::Kind;
using Inspection = Vocabulary::Inspection;

constexpr std::size_t kLongestPlainName = 60;

struct Seen {
  const Inspection* inspection;
  double number = kNan;
  std::string result;
};

absl::StatusOr<Seen> SeenIn(const Sheet& sheet, const Entry& entry, const Vocabulary& vocabulary) {
  const records::Histories& histories = sheet.histories;
  std::string_view name;
  if (sheet.inspection_column) name = sheet.table.cell(entry.row, *sheet.inspection_column);
  FETTLE_ASSIGN_OR_RETURN(const Inspection* inspection,
                          vocabulary.InspectionFor(records::IsMissing(name) ? "" : name));
  const std::string_view cell = sheet.table.cell(entry.row, histories.value_column);
  if (inspection->gives_number) {
    if (histories.ratings.empty() && !std::isnan(entry.value)) return Seen{inspection, entry.value};
    return absl::InvalidArgumentError(
        fmt::format("'{:.60}' is not a number, as '{}' gives", cell, inspection->name));
  }
  const auto known = inspection->results.find(records::RatingKey(cell));
  return Seen{.inspection = inspection,
              .result = known == inspection->results.end() ? std::string(cell) : known->second};
}

// Whether the unit ran on, untouched, to a later reading.
bool RanOn(std::span<const Entry> entries, std::size_t index) {
  const auto later = entries.subspan(index + 1);
  const auto next =
      std::ranges::find_if(later, [](const Entry& e) { return e.kind != Kind::kMissing; });
  return next != later.end() && next->kind == Kind::kReading;
}

// By the nearest reading of the same life and inspection that is half a step away or more.
double WearPerStep(const Sheet& sheet, std::span<const Entry> entries, std::size_t index,
                   double step) {
  constexpr std::size_t kFurthest = 50;
  const Entry& entry = entries[index];
  const auto method = [&](const Entry& of) {
    return sheet.inspection_column ? sheet.table.cell(of.row, *sheet.inspection_column) : "";
  };
  for (const int way : {-1, 1}) {
    for (std::size_t i = index + way, n = 0; i < entries.size() && n < kFurthest; i += way, ++n) {
      const Entry& other = entries[i];
      if (other.kind == Kind::kRenewal) break;
      const double steps = std::abs(other.time - entry.time) / step;
      if (std::isnan(other.value) || steps < 0.5 || method(other) != method(entry)) continue;
      return std::abs(other.value - entry.value) / steps;
    }
  }
  return 0;
}

}  // namespace

std::string Slug(std::string_view name) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != ':'; };
  return name.size() <= kLongestPlainName && std::ranges::all_of(name, plain)
             ? std::string(name)
             : Fingerprint(name, 16);
}

absl::StatusOr<AddedReading> AddReading(const Sheet& sheet, std::span<const Entry> entries,
                                        std::size_t index, const Vocabulary& vocabulary,
                                        double steps_off, v1::Report& report) {
  const Entry& entry = entries[index];
  FETTLE_ASSIGN_OR_RETURN(const Seen seen, SeenIn(sheet, entry, vocabulary));
  const Inspection& inspection = *seen.inspection;
  std::string what = Slug(inspection.name) + "=";
  if (inspection.shows_state) {
    report.set_state(seen.result);
    return AddedReading{what + Slug(seen.result)};
  }
  v1::Reading& reading = *report.add_readings();
  reading.set_inspection(inspection.name);
  const double own_sd = sheet.sds.empty() ? std::nan("") : sheet.sds[entry.row];
  if (!std::isnan(own_sd)) reading.set_sd(own_sd);
  if (!inspection.gives_number) {
    reading.set_result(seen.result);
    return AddedReading{what + Slug(seen.result)};
  }
  reading.set_reading(seen.number);
  what += fmt::format("{}", seen.number + 0.0);
  if (reading.has_sd()) what += fmt::format("~{}", own_sd);
  if (!inspection.gauge) return AddedReading{what};

  const double sd = reading.has_sd() ? own_sd : inspection.gauge->SdAt(seen.number);
  // A sign that the unit had not failed holds as far as the gauge's error can explain.
  const double doubt = sheet.tells_of_failures || RanOn(entries, index) ? kExplainedSds * sd : 0;
  report.set_failed(inspection.gauge->ShowsFailure(seen.number - doubt) &&
                    inspection.gauge->ShowsFailure(seen.number + doubt));
  const double shift = steps_off * WearPerStep(sheet, entries, index, vocabulary.step());
  const bool widened = shift > sd && shift > 1e-6 * std::abs(seen.number);
  if (widened) reading.set_sd(std::hypot(sd, shift));
  return AddedReading{what, widened};
}

std::optional<v1::Belief> FirstBelief(const Sheet& sheet, int unit, const Vocabulary& vocabulary) {
  const Entry& first = sheet.histories.of(unit).front();
  if (first.kind != Kind::kReading) return std::nullopt;
  const absl::StatusOr<Seen> seen = SeenIn(sheet, first, vocabulary);
  if (!seen.ok()) return std::nullopt;
  const Inspection& inspection = *seen->inspection;
  if (inspection.gauge) return inspection.gauge->BeliefFor(seen->number);
  const auto wide = inspection.wide_beliefs.find(seen->result);
  return wide == inspection.wide_beliefs.end() ? std::nullopt : std::optional(wide->second);
}

}  // namespace fettle::server
