// Where a search looks: a box, some of whose sides are lists of values, cut by convex constraints.

#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/base/numbers.h"
#include "core/imdp/controls/basis.h"
#include "core/imdp/controls/function_list.h"

namespace fettle::controls {

// By how much a point may break a constraint, as a share of the size of its coefficients.
inline constexpr double kFeasibility = 1e-11;

struct Box {
  std::span<const Interval> span() const { return std::span(sides).first(size); }
  Interval& operator[](int i) { return sides[i]; }
  const Interval& operator[](int i) const { return sides[i]; }

  // Moves the point to the nearest one in the box.
  void Clamp(Coordinates& point) const {
    for (int i = 0; i < size; ++i) point[i] = std::clamp(point[i], sides[i].low, sides[i].high);
  }

  int size = 0;
  std::array<Interval, kMaxQuadraticVariables> sides;
};

// In scaled coordinates, where no side is longer than 2.
struct Domain {
  int variables() const { return box.size; }
  const double* constraint(int i) const { return &constraint_table[i * constraint_width]; }

  // Moves each listed coordinate to the nearest of its values.
  void Snap(Coordinates& point) const;

  // Whether the point meets the constraints. `basis` must have been reset to their terms.
  bool Admits(const double* point, Basis& basis) const;

  Box box;
  VariableSet listed;
  std::vector<std::vector<double>> values;  // By variable, rising; empty unless it is listed.

  // Convex functions that must not be positive.
  int constraint_count = 0;
  int constraint_width = 0;
  std::vector<double> constraint_table;
  std::vector<Term> constraint_terms;
  VariableSet constrained;  // The variables that occur in them.

  // Points among which any convex function has a maximum, one after another. None if the domain is
  // curved, or if there would be too many.
  std::vector<double> vertices;
  bool polytope = false;  // At each combination of listed values.
  bool finite = false;    // The vertices are all the points that there are.
};

}  // namespace fettle::controls
