#include <algorithm>
#include <cmath>

#include "core/imdp/controls/concave_methods.h"

namespace fettle::controls {
namespace {

// Each 2 n^2 steps divide the gap by e. This allows for a domain as thin as `kFeasibility`.
constexpr int kStepsPerSquaredVariable = 160;

// The points `centre + axes * u` with |u| <= 1. Held by its axes and not by their square, it stays
// accurate when it is very thin.
class Ellipsoid {
 public:
  Ellipsoid(const Box& box, int dimension)
      : size_(box.size), dimension_(dimension), centre_(OffCentre(box)) {
    for (int i = 0; i < size_; ++i) axes_[i][i] = std::sqrt(dimension) * (centre_[i] - box[i].low);
  }

  const Coordinates& centre() const { return centre_; }

  // Keeps the half in which `sign * slopes` rises from the centre. Returns how far it rose at most.
  double Cut(double sign, const double* slopes) {
    Coordinates direction{};
    double rise = 0;
    for (int k = 0; k < size_; ++k) {
      for (int i = 0; i < size_; ++i) direction[k] += sign * slopes[i] * axes_[i][k];
      rise += direction[k] * direction[k];
    }
    rise = std::sqrt(rise);
    if (!(rise > 0)) return rise;
    const double n = dimension_;
    const double along = n / (n + 1);
    const double across = n > 1 ? n / std::sqrt(n * n - 1) : along;
    for (int k = 0; k < size_; ++k) direction[k] /= rise;
    for (int i = 0; i < size_; ++i) {
      double reach = 0;
      for (int k = 0; k < size_; ++k) reach += axes_[i][k] * direction[k];
      centre_[i] += reach / (n + 1);
      for (int k = 0; k < size_; ++k) {
        axes_[i][k] = across * axes_[i][k] + (along - across) * reach * direction[k];
      }
    }
    return rise;
  }

  // If the centre is outside the box, cuts towards the box.
  bool CutTo(const Box& box) {
    for (int i = 0; i < size_; ++i) {
      if (box[i].Contains(centre_[i])) continue;
      Coordinates normal{};
      normal[i] = 1;
      Cut(centre_[i] < box[i].low ? 1 : -1, normal.data());
      return true;
    }
    return false;
  }

 private:
  int size_;
  int dimension_;
  Coordinates centre_;
  SquareMatrix axes_{};
};

const double* MostBrokenConstraint(const ConcaveProgram& program) {
  const double* most = nullptr;
  for (int i = 0; i < program.constraint_count(); ++i) {
    if (program.constraint(i)[0] > (most ? most[0] : kFeasibility)) most = program.constraint(i);
  }
  return most;
}

}  // namespace

// Every feasible point that beats the best one found stays within the ellipsoid.
void RunEllipsoid(ConcaveProgram& program) {
  const int dimension = program.moving().count();
  Ellipsoid ellipsoid(program.box(), dimension);
  const int steps = 1 + kStepsPerSquaredVariable * dimension * dimension;
  for (int step = 0; step < steps && !program.settled(); ++step) {
    if (ellipsoid.CutTo(program.box())) continue;
    program.Visit(ellipsoid.centre());
    const double* const broken = MostBrokenConstraint(program);
    const double* const taylor = broken ? broken : program.objective();
    const double rise = ellipsoid.Cut(broken ? -1 : 1, taylor + 1);
    if (!std::isfinite(rise)) return;
    if (!broken) {
      program.LowerBoundTo(std::max(program.value(), taylor[0] + rise));
    } else if (rise < taylor[0] - 0.5 * kFeasibility) {
      program.LowerBoundTo(program.value());
    }
  }
}

}  // namespace fettle::controls
