// Concave functions that lie above a given one on a box, and close in on it as the box shrinks.
//
// Each term is replaced by a quadratic and a bound on its error, which falls with the cube of the
// box's width where the term is smooth. What is left of the convex part is then bent down to meet
// the sides of the box, as in alpha-BB (Adjiman, Dallwig, Floudas and Neumaier, 1998).

#pragma once

#include <span>
#include <vector>

#include "core/expression/derivatives.h"
#include "core/imdp/controls/domain.h"

namespace fettle::controls {

// Keeps its working memory between uses, so each thread needs its own.
class Relaxation {
 public:
  // For functions in these terms. Both must outlive the calls that follow.
  void Cover(const Box& box, std::span<const Term> terms);

  // Writes a concave function that is at least `function` on the box. Adds to `blame` how much of
  // the difference is due to each variable's width. Its polynomial is in the offsets from `middle`:
  // on a small box it can be so steep that moving it to 0 would lose every digit.
  void Overestimate(const double* function, double* concave, Coordinates& blame);

  const Coordinates& middle() const { return middle_; }

  // A bound by plain interval arithmetic, which is exact for a product that vanishes on a side.
  double Ceiling(const double* function);

  // Bounds on the derivative along one variable.
  Interval Slope(const double* function, int variable);

 private:
  // Over the box, a term lies within `error` of a quadratic in the offsets from the middle.
  struct Model {
    bool built = false;
    bool second_order = false;
    double error = 0;
    Interval range;
    Coordinates blame;
    std::array<Interval, kMaxQuadraticVariables> slopes;
    Coefficients quadratic;
  };

  const Model& ModelOf(int term);
  Coordinates BlameByRange(const Expression& expression, const Model& model) const;
  void ShareBlame(double error, int i, int j, Coordinates& blame) const;
  void BendDown(double* quadratic, Coordinates& blame) const;

  const Box* box_ = nullptr;
  int monomials_ = 0;
  Coordinates middle_{};
  Coordinates radii_{};
  VariableSet moving_;
  std::span<const Term> terms_;
  std::vector<Model> models_;
  Differentiator<double> at_point_;
  Differentiator<Interval> over_box_;
};

}  // namespace fettle::controls
