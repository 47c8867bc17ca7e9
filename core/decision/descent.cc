#include "core/decision/descent.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>
#include <vector>

namespace fettle::decision {
namespace {

constexpr int kMostMoves = 64;

using Known = std::map<Point, double>;

void Rank(std::span<Point> points, const Terrain& terrain, Budget& budget, Known& known) {
  constexpr double kWorst = std::numeric_limits<double>::infinity();
  std::vector<Known::iterator> fresh;
  for (const Point& point : points) {
    if (const auto [entry, added] = known.emplace(point, kWorst); added) fresh.push_back(entry);
  }
  budget.ParallelFor(static_cast<int>(fresh.size()), [&](int i) {
    if (!budget.Spent()) fresh[i]->second = std::fmin(kWorst, terrain.cost(fresh[i]->first));
  });
  std::ranges::stable_sort(points, {}, [&](const Point& point) { return known[point]; });
}

// `from` comes first, so that it wins a tie.
std::vector<Point> Around(const Point& from, const Point& stride, const Terrain& terrain) {
  const auto moved = [&](Point point, int axis, int sign) {
    point[axis] =
        std::clamp(point[axis] + sign * stride[axis], terrain.low[axis], terrain.high[axis]);
    return point;
  };
  std::vector<Point> points = {from};
  for (int axis = 0; axis < from.size(); ++axis) {
    for (const int sign : {-1, 1}) {
      const Point next = moved(from, axis, sign);
      points.push_back(next);
      // A valley runs across the axes: a later first look, or a higher threshold, needs a shorter
      // period.
      for (int other = axis + 1; other < from.size(); ++other)
        points.push_back(moved(next, other, -sign));
    }
  }
  return points;
}

}  // namespace

void Rank(std::span<Point> points, const Terrain& terrain, Budget& budget) {
  Known known;
  Rank(points, terrain, budget, known);
}

Point Descend(Point from, Point stride, const Point& least_stride, const Terrain& terrain,
              Budget& budget) {
  Known known;
  for (int move = 0; move < kMostMoves && !budget.Spent(); ++move) {
    std::vector<Point> points = Around(from, stride, terrain);
    Rank(points, terrain, budget, known);
    if (std::exchange(from, points.front()) != points.front()) continue;
    const Point last = stride;
    for (int axis = 0; axis < stride.size(); ++axis)
      stride[axis] = std::max(std::min(stride[axis], least_stride[axis]), stride[axis] / 2);
    if (stride == last) break;
  }
  return from;
}

}  // namespace fettle::decision
