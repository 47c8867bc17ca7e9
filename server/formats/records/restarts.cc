#include "server/formats/records/restarts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace fettle::records {
namespace {

// How a unit's times go from row to row. Each row is the first of its sort.
struct Course {
  std::optional<int> restart;  // The time falls at a renewal.
  std::optional<int> unclear;  // Likewise, but rows out of order would look the same.
  std::optional<int> run_on;   // It rises through a renewal.
  std::optional<int> stray;    // It falls elsewhere.
  int strays = 0;
};

Course CourseOf(std::span<const Line> unit) {
  Course course;
  bool renewed = false;  // At the time of the line before, which is not 0.
  for (std::size_t i = 1; i < unit.size(); ++i) {
    const Line& before = unit[i - 1];
    const Line& line = unit[i];
    const auto note = [&](std::optional<int>& first) { first = first.value_or(line.row); };
    renewed |= before.renews && before.time != 0;
    if (line.time == before.time) continue;
    if (line.time > before.time) {
      if (renewed && before.time != unit.front().time) note(course.run_on);
    } else if (renewed || (line.renews && line.time == 0)) {
      note(unit.size() > 2 ? course.restart : course.unclear);
    } else if (line.renews && line.time <= unit.front().time) {
      note(course.unclear);
    } else {
      note(course.stray);
      ++course.strays;
    }
    renewed = false;
  }
  return course;
}

void RunOn(std::span<Line> unit) {
  double offset = 0;
  double written = unit.front().time;
  bool renewed = false;  // At this age.
  for (Line& line : unit) {
    renewed = line.renews || (renewed && line.time == written);
    if (line.time == 0 || !renewed) line.of_new_part = line.time == 0;
    if (line.time < written) offset += written;
    written = line.time;
    line.time += offset;
  }
}

}  // namespace

absl::StatusOr<bool> RunClocksOn(const Table& table, const std::vector<std::span<Line>>& units) {
  std::optional<int> restart;
  std::optional<int> unclear;
  int restarting = 0;
  int straying = 0;
  int strays = 0;
  for (const std::span<Line> unit : units) {
    const Course course = CourseOf(unit);
    strays += course.strays;
    straying += course.stray.has_value();
    if (course.stray) continue;
    restarting += course.restart.has_value();
    if (!restart) restart = course.restart;
    if (!unclear) unclear = course.unclear;
  }
  // Among rows in no order, some fall at a renewal by chance.
  const bool shuffled = straying > restarting && 10 * strays > table.rows() - std::ssize(units);
  if (shuffled || (!restart && !unclear)) return false;
  const auto refuse = [&](int row, std::string_view cause) {
    return table.Error(
        {row, fmt::format("{}; put each unit's rows in order, with a renewal's row at "
                          "age 0, or let all times run on through renewals",
                          cause)});
  };
  if (!restart)
    return refuse(*unclear, "the time may start again here, or the row be out of order");

  for (const std::span<Line> unit : units) {
    if (std::ranges::none_of(unit, &Line::renews)) continue;
    const Course course = CourseOf(unit);
    const auto other = course.stray ? course.stray : course.run_on;
    if (other ||
        (course.unclear && (unit.size() > 2 || (unit.back().renews && unit.back().time != 0)))) {
      return refuse(
          other.value_or(course.unclear.value_or(0)),
          fmt::format("the time starts again with a renewal on line {}, and this row does "
                      "not keep to that",
                      table.line(*restart)));
    }
    RunOn(unit);
    if (!std::isfinite(unit.back().time))
      return table.Error({unit.back().row, "the time is too great"});
  }
  return true;
}

}  // namespace fettle::records
