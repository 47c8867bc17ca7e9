#include "core/imdp/controls/concave_program.h"

#include <cmath>
#include <numeric>

namespace fettle::controls {
namespace {

// Allowed for in each constraint's value, so that a huge multiplier proves nothing from rounding.
constexpr double kConstraintRounding = 1e-14;

// A square this much smaller than it was before elimination may be rounding.
constexpr double kLeastSquare = 1e-9;

}  // namespace

void ConcaveProgram::Reset(const Domain& domain, std::span<const Term> terms) {
  domain_ = &domain;
  terms_ = terms;
  monomials_ = MonomialCount(variables());
  objective_basis_.Reset(variables(), terms);
  constraint_basis_.Reset(variables(), domain.constraint_terms);
  constraint_taylors_.resize(constraint_count() * monomials_);
  certified_ = false;
}

void ConcaveProgram::Pose(const double* objective, const Coordinates* origin, const Box& box,
                          double floor, double tolerance) {
  objective_ = objective;
  origin_ = origin;
  box_ = &box;
  moving_ = MovingVariables(box.span());
  floor_ = floor;
  tolerance_ = tolerance;
  certified_ = false;
  value_ = -kInfinity;
  bound_ = kInfinity;
}

bool ConcaveProgram::Visit(const Coordinates& point) {
  point_ = point;
  certified_ = false;
  objective_basis_.MoveTo(point.data(), moving_);
  objective_is_quadratic_ = objective_basis_.Expand(objective_, objective_taylor_.data(), origin_);
  const auto has_slopes = [&](const double* taylor) {
    return std::isfinite(std::accumulate(taylor, taylor + 1 + variables(), 0.0));
  };
  bool finite = objective_is_quadratic_ || has_slopes(objective());
  bool feasible = true;
  if (constraint_count() > 0) constraint_basis_.MoveTo(point.data(), moving_);
  for (int i = 0; i < constraint_count(); ++i) {
    double* const taylor = &constraint_taylors_[i * monomials_];
    finite &= constraint_basis_.Expand(domain_->constraint(i), taylor) || has_slopes(taylor);
    feasible &= taylor[0] <= kFeasibility;
  }
  if (feasible && objective_taylor_[0] > value_) {
    value_ = objective_taylor_[0];
    best_point_ = point;
  }
  return finite;
}

void ConcaveProgram::ExpandLagrangian(double weight, std::span<const double> multipliers,
                                      double* taylor) const {
  for (int k = 0; k < monomials_; ++k) taylor[k] = weight == 0 ? 0 : weight * objective_taylor_[k];
  for (int i = 0; i < constraint_count(); ++i) {
    if (!(multipliers[i] > 0)) continue;
    for (int k = 0; k < monomials_; ++k) taylor[k] -= multipliers[i] * constraint(i)[k];
    taylor[0] += multipliers[i] * kConstraintRounding;
  }
}

void ConcaveProgram::Certify(std::span<const double> multipliers) {
  ExpandLagrangian(0, multipliers, penalty_.data());
  certified_ = true;
  Coefficients lagrangian;
  for (int k = 0; k < monomials_; ++k) lagrangian[k] = objective_taylor_[k] + penalty_[k];
  LowerBoundTo(
      Peak(lagrangian.data(), objective_is_quadratic_, std::max(floor_, value_ + tolerance_)));
}

void ConcaveProgram::CertifyEmpty(std::span<const double> weights) {
  Coefficients mix;
  ExpandLagrangian(0, weights, mix.data());
  if (Peak(mix.data(), true, -kInfinity) < 0) bound_ = -kInfinity;
}

double ConcaveProgram::BoundOf(const double* objective, double floor) {
  if (!certified_) return kInfinity;
  Coefficients lagrangian;
  const bool is_quadratic = objective_basis_.Expand(objective, lagrangian.data(), origin_);
  for (int k = 0; k < monomials_; ++k) lagrangian[k] += penalty_[k];
  const double peak = Peak(lagrangian.data(), is_quadratic, floor);
  return std::isnan(peak) ? kInfinity : peak;
}

double ConcaveProgram::Peak(const double* taylor, bool is_quadratic, double floor) const {
  const int size = variables();
  const auto rise = [&](int i, double slope) {
    return std::max(slope * (box()[i].high - point_[i]), slope * (box()[i].low - point_[i]));
  };
  double tangent_peak = taylor[0];
  for (int i = 0; i < size; ++i) tangent_peak += rise(i, taylor[1 + i]);
  if (tangent_peak <= floor || !is_quadratic || !domain_->constraint_terms.empty()) {
    return tangent_peak;
  }

  // A quadratic falls away from its tangent. Complete the square in each variable that is free to
  // move uphill; what is left is still concave, and is bounded by its own tangent.
  SquareMatrix bend;
  FillHessian(size, taylor, -1, bend);
  Coordinates slopes;
  std::copy_n(taylor + 1, size, slopes.begin());
  double peak = taylor[0];
  for (int i = 0; i < size; ++i) {
    const double least = -2 * kLeastSquare * taylor[ProductIndex(size, i, i)];
    const bool blocked = point_[i] == (slopes[i] > 0 ? box()[i].high : box()[i].low);
    if (blocked || !moving_[i] || !(bend[i][i] > std::abs(least))) continue;
    const double inverse = 1 / bend[i][i];
    peak += 0.5 * slopes[i] * slopes[i] * inverse;
    for (int j = 0; j < size; ++j) {
      if (j == i) continue;
      const double factor = bend[j][i] * inverse;
      slopes[j] -= factor * slopes[i];
      for (int k = i + 1; k < size; ++k) bend[j][k] -= factor * bend[i][k];
    }
    slopes[i] = 0;
    for (int k = i + 1; k < size; ++k) bend[i][k] = 0;
  }
  for (int i = 0; i < size; ++i) peak += rise(i, slopes[i]);
  return std::min(tangent_peak, peak);
}

bool ConcaveProgram::smooth() const {
  return std::ranges::all_of(terms_, &Term::smooth) &&
         std::ranges::all_of(domain_->constraint_terms, &Term::smooth);
}

}  // namespace fettle::controls
