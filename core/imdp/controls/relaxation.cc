#include "core/imdp/controls/relaxation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/expression/curvature.h"

namespace fettle::controls {

void Relaxation::Cover(const Box& box, std::span<const Term> terms) {
  box_ = &box;
  monomials_ = MonomialCount(box.size);
  middle_ = Middle(box.span());
  for (int i = 0; i < box.size; ++i) radii_[i] = 0.5 * box[i].width();
  moving_ = MovingVariables(box.span());
  terms_ = terms;
  if (models_.size() < terms.size()) models_.resize(terms.size());
  for (std::size_t t = 0; t < terms.size(); ++t) models_[t].built = false;
}

// Of the constant, the plane and the quadratic that Taylor's theorem gives, takes the closest.
const Relaxation::Model& Relaxation::ModelOf(int term) {
  Model& model = models_[term];
  if (model.built) return model;
  const int size = box_->size;
  const Expression& expression = terms_[term].expression;
  const std::span<const Interval> bounds = over_box_.Expand(expression, box_->span(), moving_);
  model.built = true;
  model.second_order = false;
  model.range = bounds[0];
  std::copy_n(&bounds[1], size, model.slopes.begin());

  Coordinates plane_blame{};
  Coordinates quadratic_blame{};
  for (int i = 0, k = 1 + size; i < size; ++i) {
    if (moving_[i]) plane_blame[i] = 0.5 * model.slopes[i].width() * radii_[i];
    for (int j = i; j < size; ++j, ++k) {
      if (!moving_[i] || !moving_[j]) continue;
      const double error = 0.5 * bounds[k].width() * radii_[i] * radii_[j];
      quadratic_blame[i] += error * radii_[i] / (radii_[i] + radii_[j]);
      quadratic_blame[j] += error * radii_[j] / (radii_[i] + radii_[j]);
    }
  }
  const double plane_error = std::reduce(plane_blame.begin(), plane_blame.end());
  const double quadratic_error = std::reduce(quadratic_blame.begin(), quadratic_blame.end());

  model.error = 0.5 * model.range.width();
  std::fill_n(model.quadratic.begin(), monomials_, 0.0);
  if (quadratic_error < std::min(model.error, plane_error)) {
    model.second_order = true;
    model.error = quadratic_error;
    std::ranges::copy(at_point_.Expand(expression, std::span(middle_).first(size), moving_),
                      model.quadratic.begin());
    for (int k = 1 + size; k < monomials_; ++k) model.quadratic[k] = bounds[k].middle();
  } else if (plane_error < model.error) {
    model.error = plane_error;
    model.quadratic[0] = expression.Evaluate(middle_.data());
    for (int i = 0; i < size; ++i) model.quadratic[1 + i] = model.slopes[i].middle();
  } else {
    model.quadratic[0] = model.range.middle();
  }

  // A derivative's spread may come from the width of any variable in the term, so where several
  // occur, each takes blame by its own width as well.
  const VariableSet used = VariablesOf(expression) & moving_;
  const Coordinates& own = model.second_order ? quadratic_blame : plane_blame;
  const double own_total = model.second_order ? quadratic_error : plane_error;
  for (int i = 0; i < size; ++i) {
    const double share = std::isnormal(own_total) ? own[i] / own_total : 1;
    model.blame[i] = used[i] ? std::min(model.error, 1e100) * (share + 0.5) * radii_[i] : 0;
  }
  const double total = std::reduce(model.blame.begin(), model.blame.begin() + size);
  for (int i = 0; total > 0 && i < size; ++i) {
    model.blame[i] = model.blame[i] / total * std::min(model.error, 1e100);
  }
  return model;
}

void Relaxation::Overestimate(const double* function, double* concave, Coordinates& blame) {
  const int size = box_->size;
  Recentre(size, function, middle_.data(), concave);
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    const double weight = function[monomials_ + t];
    concave[monomials_ + t] = 0;
    if (weight == 0) continue;
    const Model& model = ModelOf(t);
    // A concave term is its own best model, but a quadratic is cheaper to maximise, and its
    // curvature offsets that of the convex terms.
    if (!model.second_order && model.error > 0 && (weight * terms_[t].curvature).concave) {
      concave[monomials_ + t] = weight;
      continue;
    }
    for (int k = 0; k < monomials_; ++k) concave[k] += weight * model.quadratic[k];
    concave[0] += std::abs(weight) * model.error;
    for (int i = 0; i < size; ++i) blame[i] += std::abs(weight) * model.blame[i];
  }
  BendDown(concave, blame);
}

// Adds a (radius^2 - offset^2) for each variable, which is nowhere negative on the box, with each a
// just large enough for Gershgorin's theorem to show that the sum is concave.
void Relaxation::BendDown(double* quadratic, Coordinates& blame) const {
  const int size = box_->size;
  if (QuadraticCurvature(size, quadratic, moving_).concave) return;
  SquareMatrix hessian;
  FillHessian(size, quadratic, 0.5, hessian);
  for (int i = 0; i < size; ++i) {
    if (!moving_[i]) continue;
    Coordinates parts;
    double lift = 0;
    double gross = 0;
    for (int j = 0; j < size; ++j) {
      parts[j] = (j == i ? hessian[i][i] : std::abs(hessian[i][j])) * radii_[i] * radii_[j];
      lift += parts[j];
      gross += std::max(parts[j], 0.0);
    }
    if (!(lift > 0)) continue;
    quadratic[0] += lift;
    quadratic[ProductIndex(size, i, i)] -= lift / (radii_[i] * radii_[i]);
    // A product's lift falls with either width. Halving the greater keeps the box in shape.
    for (int j = 0; j < size; ++j) {
      if (parts[j] <= 0) continue;
      const double part = parts[j] * lift / gross / (radii_[i] + radii_[j]);
      blame[i] += part * radii_[i];
      blame[j] += part * radii_[j];
    }
  }
}

double Relaxation::Ceiling(const double* function) {
  double ceiling = QuadraticRange(function, box_->span()).high;
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    const double weight = function[monomials_ + t];
    if (weight != 0) ceiling += (weight * ModelOf(t).range).high;
  }
  return std::isnan(ceiling) ? kInfinity : ceiling;
}

Interval Relaxation::Slope(const double* function, int variable) {
  const int size = box_->size;
  Interval slope = {function[1 + variable], function[1 + variable]};
  for (int i = 0; i < size; ++i) {
    const double weight =
        function[ProductIndex(size, std::min(i, variable), std::max(i, variable))];
    slope = slope + (i == variable ? 2 : 1) * weight * (*box_)[i];
  }
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    const double weight = function[monomials_ + t];
    if (weight != 0) slope = slope + weight * ModelOf(t).slopes[variable];
  }
  return slope;
}

}  // namespace fettle::controls
