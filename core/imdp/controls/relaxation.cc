#include "core/imdp/controls/relaxation.h"

#include <algorithm>
#include <cmath>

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
  model.range = bounds[0];
  std::copy_n(&bounds[1], size, model.slopes.begin());

  double plane_error = 0;
  double quadratic_error = 0;
  model.blame = {};
  for (int i = 0, k = 1 + size; i < size; ++i) {
    if (moving_[i]) plane_error += 0.5 * model.slopes[i].width() * radii_[i];
    for (int j = i; j < size; ++j, ++k) {
      if (!moving_[i] || !moving_[j]) continue;
      const double error = 0.5 * bounds[k].width() * radii_[i] * radii_[j];
      quadratic_error += error;
      ShareBlame(error, i, j, model.blame);
    }
  }

  model.error = 0.5 * model.range.width();
  model.second_order = quadratic_error < std::min(model.error, plane_error);
  if (model.second_order) {
    model.error = quadratic_error;
    std::ranges::copy(at_point_.Expand(expression, std::span(middle_).first(size), moving_),
                      model.quadratic.begin());
    for (int k = 1 + size; k < monomials_; ++k) model.quadratic[k] = bounds[k].middle();
    return model;
  }
  std::fill_n(model.quadratic.begin(), monomials_, 0.0);
  model.quadratic[0] = model.range.middle();
  if (plane_error < model.error) {
    model.error = plane_error;
    model.quadratic[0] = expression.Evaluate(middle_.data());
    for (int i = 0; i < size; ++i) model.quadratic[1 + i] = model.slopes[i].middle();
  }
  model.blame = BlameByRange(expression, model);
  return model;
}

// Where derivatives fail, as next to sqrt(0), a variable takes blame by how much of the term's
// range goes when it is held still, and a little by its width, so that none is passed over for
// ever.
Coordinates Relaxation::BlameByRange(const Expression& expression, const Model& model) const {
  constexpr double kShareByWidth = 0.01;
  const VariableSet used = VariablesOf(expression) & moving_;
  Coordinates blame{};
  Box still = *box_;
  for (int i = 0; i < still.size; ++i) {
    if (!used[i]) continue;
    still[i] = {middle_[i], middle_[i]};
    const double kept = Enclose(expression, still.span()).values.width() / model.range.width();
    still[i] = (*box_)[i];
    const double by_width = kShareByWidth * radii_[i];
    blame[i] = std::isfinite(kept) ? model.error * (std::max(1 - kept, 0.0) + by_width) : 0;
    if (!std::isfinite(model.error)) blame[i] = radii_[i];
  }
  return blame;
}

// A product's error falls with either width. Halving the greater keeps the box in shape.
void Relaxation::ShareBlame(double error, int i, int j, Coordinates& blame) const {
  blame[i] += error * radii_[i] / (radii_[i] + radii_[j]);
  blame[j] += error * radii_[j] / (radii_[i] + radii_[j]);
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
    for (int j = 0; j < size; ++j) {
      if (parts[j] > 0) ShareBlame(parts[j] * lift / gross, i, j, blame);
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
