// A pattern search over whole numbers.

#pragma once

#include <array>
#include <functional>
#include <span>

#include "core/base/budget.h"

namespace fettle::decision {

using Point = std::array<int, 3>;

struct Terrain {
  Point low{};
  Point high{};
  std::function<double(const Point&)> cost;  // Thread-safe, and the same each time.
};

// Sorts the points, the cheapest first.
void Rank(std::span<Point> points, const Terrain& terrain, Budget& budget);

// A point that no neighbour betters, one or two coordinates away. The strides halve down to
// `least_stride`.
Point Descend(Point from, Point stride, const Point& least_stride, const Terrain& terrain,
              Budget& budget);

}  // namespace fettle::decision
