// The search for the control of least cost, among finitely many settings of each.

#pragma once

#include <array>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/abstraction/model.h"
#include "core/imdp/iteration/backup.h"

namespace fettle::abstraction {

struct ControlAxis {
  int size() const { return static_cast<int>(settings.size()); }

  std::vector<Interval> settings;  // Points or pieces, in rising order.
  double effect = 1;               // What a unit of the control does, beside a unit of the others.
  int stride = 1;                  // Settings this far apart may lie in different valleys.
};

// A setting of each control.
using Position = std::array<int, kMaxSystemControls>;

// For one thread.
class ControlSearch {
 public:
  // Of a box of controls. It is no more than that of any box inside.
  using CostOf = absl::FunctionRef<double(std::span<const Interval>)>;

  explicit ControlSearch(std::span<const ControlAxis> axes) : axes_(axes) {}

  // Moves `best` to a good setting, which is no worse than before, and gives its cost. It does not
  // look for gains of less than `tolerance`.
  double Improve(CostOf cost_of, double tolerance, Position& best) const;

  // Encloses the least cost of all settings, by branch and bound, and moves `best` to the setting
  // that has the upper end. The enclosure is within `tolerance`, unless that takes too long.
  Enclosure Minimise(CostOf cost_of, double tolerance, Position& best);

  double CostAt(CostOf cost_of, const Position& at) const { return CostBetween(cost_of, at, at); }

 private:
  struct Box {
    double cost;
    int depth;
    Position first;
    Position last;
  };

  double CostBetween(CostOf cost_of, const Position& first, const Position& last) const;
  double Scan(CostOf cost_of, double least, Position& best) const;
  double Descend(CostOf cost_of, double tolerance, double least, Position& best) const;
  // -1 if the box is one setting.
  int WidestAxis(const Box& box) const;

  std::span<const ControlAxis> axes_;
  std::vector<Box> heap_;
};

}  // namespace fettle::abstraction
