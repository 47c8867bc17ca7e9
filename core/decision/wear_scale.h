// Which of an inspection's readings or results mean more wear, and the thresholds worth trying.

#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/decision/lives.h"
#include "core/decision/process.h"

namespace fettle::decision {

struct WearScale {
  static constexpr int kMostRungs = 255;

  const Outline::Probe* probe = nullptr;
  double sign = 1;         // Of a gauge.
  std::vector<int> ranks;  // By result. Empty for a gauge.
  // The thresholds are evenly spaced: rung r is at (first_rung + r) / rungs_per_unit.
  double first_rung = 1;
  double rungs_per_unit = 1;
  int rungs = 1;
  bool clear = true;  // Otherwise the direction, or the order, is a guess.

  double Wear(double seen) const {
    return ranks.empty() ? sign * seen : ranks[static_cast<int>(seen)];
  }
  double Threshold(int rung) const { return (first_rung + rung) / rungs_per_unit; }

  // How many of the thresholds it meets.
  int Climbed(double seen) const {
    const double place = std::floor(Wear(seen) * rungs_per_unit) - first_rung + 1;
    return place > 0 ? static_cast<int>(std::min<double>(place, rungs)) : 0;
  }
};

// Watches assets that are left alone, from each of `starts`. More wear is what is seen nearer to a
// failure; if that tells nothing, before higher running costs; and failing that, later.
WearScale FindWearScale(const Process& process, const Outline::Probe& probe,
                        std::span<const Lives> starts, const Halted& halted);

}  // namespace fettle::decision
