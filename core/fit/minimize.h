// The least of a smooth function of a few numbers within bounds, by BFGS from a known curvature.
//
// A fit makes hundreds of these searches, each from a nearby answer and with its curvature, and
// side by side. Ipopt can do neither.

#pragma once

#include <functional>
#include <span>
#include <vector>

namespace fettle::fit {

using Point = std::vector<double>;
using Table = std::vector<std::vector<double>>;  // By rows.

// A change of 1 in a coordinate should be a large one. A value that is NaN ends the search.
struct Objective {
  std::function<double(const Point&)> value;
  std::function<Point(const Point&)> gradient;  // Called at the point that was last valued.
  Point lower;
  Point upper;
};

// Moves `point` until the next step would gain less than `tolerance`, and returns the value there.
// `curvature` is a guess of the second derivatives, which need not be positive definite.
double Minimize(const Objective& objective, Table curvature, double tolerance, Point& point);

// By differences that keep within the bounds.
Point DifferenceGradient(const Objective& objective, Point point);
Table DifferenceCurvature(const Objective& objective, Point point);

// The rows and columns that are named.
Table Select(const Table& table, std::span<const int> kept);

// Of the curvature, once enough is added to its diagonal to make it positive definite.
Table Inverse(const Table& curvature);

// The variance of a function with this gradient.
double VarianceAlong(const Table& covariance, const Point& gradient);

}  // namespace fettle::fit
