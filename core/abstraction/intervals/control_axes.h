// How finely to cut each control. That is a matter of speed and of tightness: no bound rests on it.

#pragma once

#include <vector>

#include "core/abstraction/grid.h"
#include "core/abstraction/intervals/control_search.h"

namespace fettle::abstraction {

// How far a control can push a mean or an sd, from one end of its range to the other.
struct ControlEffect {
  double cells = 0;
  double spreads = 0;  // In sd, or in cells where those are wider.
  bool costs = false;
};

std::vector<ControlEffect> MeasureControls(const SystemModel& model, const Grid& grid);

// The values of a listed control, or else `count` equal pieces of the range.
std::vector<Interval> CutControl(const SystemModel::Control& control, int count);

// Each end of those, as a piece without width.
std::vector<Interval> EndsOf(const std::vector<Interval>& pieces);

struct ControlAxes {
  std::vector<ControlAxis> pieces;  // They cover all controls.
  std::vector<ControlAxis> points;  // The ends of those.
};

// Each piece moves the state by a fraction of a cell.
ControlAxes MakeControlAxes(const SystemModel& model, const Grid& grid);

}  // namespace fettle::abstraction
