// A continuous model's inspections as outcomes at the nodes. For planning, a reading is cut into
// bins; the filter uses the exact reading.

#pragma once

#include <vector>

#include "core/continuous/lattice/grid.h"
#include "core/continuous/lattice/reduction.h"
#include "core/pomdp/point_model.h"

namespace fettle {

// A function's value at a node, and how much it changes across the node's cell.
struct CellValue {
  double value;
  double change;
};

CellValue EvaluateCell(const Reduction& reduction, const Grid& grid, const StateFunction& function,
                       AxisSet axes, int node);

// Gives `part` its views, and its sensors without their costs. `alarm_chances` is by node,
// and empty unless failure announces itself. Noise is followed out to `reach` sd, and a bin is at
// least `bin_width` sd wide. `edges` has, for each inspection with a gauge, those between its
// outcomes; if it is empty, they are chosen.
void AddSensors(const Reduction& reduction, const Grid& grid,
                const std::vector<float>& alarm_chances, double reach, double bin_width,
                std::vector<std::vector<double>>& edges, PointPart& part);

}  // namespace fettle
