// Puts what was done in its place among the readings of the same time.
//
// Some people write in a renewal's row what they found, and others what they left. The readings
// tell which: they fall back either just after such a row or just before it.

#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "server/formats/records/histories.h"

namespace fettle::records {

// What one row reports.
struct Line {
  bool reads() const { return !std::isnan(value); }

  double time;
  double value;  // NaN: no reading.
  int row;
  bool renews = false;
  bool acts = false;  // Another action.
  bool failed = false;
  bool worded = false;              // It has a reading that is no number.
  std::optional<bool> of_new_part;  // Where its age tells, beside a renewal of the same time.
};

class Renewals {
 public:
  // Each unit's lines are in order of time. Ratings have no order here.
  Renewals(const std::vector<std::span<Line>>& units, bool ratings);

  // Nothing if no row has both a renewal and a reading.
  std::optional<bool> ReadingsComeBefore() const;

  void AddEntries(std::span<const Line> unit, bool readings_before,
                  std::vector<Entry>& entries) const;

 private:
  double Distance(double a, double b) const;

  const std::vector<std::span<Line>>& units_;
  bool ratings_;
  double fresh_ = 0;  // The usual first reading.
};

}  // namespace fettle::records
