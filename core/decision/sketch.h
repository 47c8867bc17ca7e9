// Sums over one batch of a forecast's episodes. The spread between batches gives the errors.

#pragma once

#include <cstddef>
#include <vector>

#include "core/decision/costs.h"

namespace fettle::decision {

// Under a policy, a failure that has all but surely happened by the start is not one ahead.
inline bool IsSure(double chance) { return chance > 0.999; }

struct Sketch {
  // A chance is summed both ways, as one that is near 0 or 1 is well known from one side only.
  struct Row {
    Costs paid;                // For the step that leads here.
    double first_failure = 0;  // In that step.
    double sound = 0;          // There has been no failure yet.
    double failed = 0;
    double working = 0;
  };

  // Bounds a forecast's memory. Later episodes then draw no points.
  static constexpr std::size_t kMostPoints = 100'000;

  int episodes = 0;
  int offset = 0;  // At random: where this batch starts in any rota of ways to draw.
  // By steps ahead, and one more, for the cost of a failure in the last.
  std::vector<Row> rows;
  std::vector<double> chances;  // By row, then by rating.
  // Draws of a continuous state: by episode, by row past the known ones, by variable, and then
  // `points_each` of them.
  std::vector<double> points;
  int points_each = 1;

  bool wants_points() const { return points.size() < kMostPoints; }
};

}  // namespace fettle::decision
