// The best point that a search has found.

#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/imdp/controls/basis.h"
#include "core/imdp/controls/domain.h"
#include "core/imdp/controls/envelope.h"

namespace fettle::controls {

// Keeps its working memory between uses, so each thread needs its own.
class Incumbent {
 public:
  // Both must outlive the calls that follow.
  void Reset(const Domain& domain, const Envelope& envelope);

  // Evaluates the envelope at a point of the box, and returns the function that sets it there. The
  // nearest point with listed values is kept if it meets the constraints and is the best so far.
  int Try(const Coordinates& point);

  // The same for a point that is known to be in the domain.
  int TryFeasible(const double* point);

  // Each function's value at the point last tried.
  std::span<const double> profile() const { return profile_; }

  // The size of the numbers that make up a function's value there, which sets its rounding error.
  double Magnitude(int function) const;

  double value() const { return value_; }  // Minus infinity until a point is kept.
  const Coordinates& point() const { return point_; }

 private:
  int Evaluate(const double* point);

  const Domain* domain_ = nullptr;
  const Envelope* envelope_ = nullptr;
  Basis objective_basis_;
  Basis constraint_basis_;
  std::vector<double> profile_;
  double value_ = 0;
  Coordinates point_{};
};

}  // namespace fettle::controls
