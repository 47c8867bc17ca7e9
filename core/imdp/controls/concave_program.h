// The maximum of a concave function f over a box, subject to convex constraints c_i <= 0.
//
// Methods propose points and multipliers; the program alone says what they prove. For multipliers
// m_i >= 0 the Lagrangian f - sum m_i c_i is concave, and at least f wherever the constraints hold,
// so the peak of its tangent plane over the box bounds the maximum. No method needs to be trusted.

#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/imdp/controls/basis.h"
#include "core/imdp/controls/domain.h"

namespace fettle::controls {

// Keeps its working memory between uses, so each thread needs its own.
class ConcaveProgram {
 public:
  // For objectives in these terms. Listed variables count as continuous.
  void Reset(const Domain& domain, std::span<const Term> terms);

  // Poses a program, which is settled once its bound falls to `floor` or comes within `tolerance`
  // of a value. `origin` is as for `Basis::Expand`. All must outlive the calls that follow.
  void Pose(const double* objective, const Coordinates* origin, const Box& box, double floor,
            double tolerance);

  // Expands the objective and the constraints about a point of the box, and keeps it if it is the
  // best feasible one so far. False if a first derivative is not finite there.
  bool Visit(const Coordinates& point);

  // Lowers the bound to what the multipliers prove at the last point, whose visit must have
  // returned true.
  void Certify(std::span<const double> multipliers);

  // Lowers the bound to minus infinity, if this mix of the constraints is positive all over the
  // box.
  void CertifyEmpty(std::span<const double> weights);

  void LowerBoundTo(double bound) { bound_ = std::min(bound_, bound); }

  // What the last certificate proves of another concave objective, on the same box. It works no
  // harder than is needed to get down to `floor`.
  double BoundOf(const double* objective, double floor);

  bool settled() const { return bound_ <= std::max(floor_, value_ + tolerance_); }
  double bound() const { return bound_; }
  double value() const { return value_; }  // Minus infinity until a feasible point is visited.
  const Coordinates& best_point() const { return best_point_; }

  const Box& box() const { return *box_; }
  VariableSet moving() const { return moving_; }
  int variables() const { return domain_->variables(); }
  int constraint_count() const { return domain_->constraint_count; }
  bool smooth() const;

  // The last point visited, and the Taylor coefficients there.
  const Coordinates& point() const { return point_; }
  const double* objective() const { return objective_taylor_.data(); }
  const double* constraint(int i) const { return &constraint_taylors_[i * monomials_]; }

  // Writes the Taylor coefficients of `weight` times the objective, less the constraints times
  // their multipliers.
  void ExpandLagrangian(double weight, std::span<const double> multipliers, double* taylor) const;

 private:
  // Bounds a concave function over the box from its Taylor coefficients at the last point.
  double Peak(const double* taylor, bool is_quadratic, double floor) const;

  const Domain* domain_ = nullptr;
  std::span<const Term> terms_;
  int monomials_ = 0;
  Basis objective_basis_;
  Basis constraint_basis_;

  const double* objective_ = nullptr;
  const Coordinates* origin_ = nullptr;
  const Box* box_ = nullptr;
  VariableSet moving_;
  double floor_ = 0;
  double tolerance_ = 0;

  Coordinates point_{};
  Coefficients objective_taylor_{};
  bool objective_is_quadratic_ = false;
  std::vector<double> constraint_taylors_;
  Coefficients penalty_{};  // The Lagrangian less the objective.
  bool certified_ = false;  // Whether `penalty_` belongs to `point_`.

  Coordinates best_point_{};
  double value_ = 0;
  double bound_ = 0;
};

}  // namespace fettle::controls
