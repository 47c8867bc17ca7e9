#include "core/imdp/controls/function_list.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/expression/curvature.h"
#include "core/expression/derivatives.h"

namespace fettle::controls {
namespace {

Term Survey(const Expression& expression, std::span<const Interval> box) {
  Differentiator<Interval> differentiator;
  const std::span taylor = differentiator.Expand(expression, box, MovingVariables(box));
  const auto is_bounded = [](Interval coefficient) { return std::isfinite(coefficient.width()); };
  return {.expression = expression,
          .curvature = FindCurvature(expression, box),
          .range = Enclose(expression, box).values,
          .smooth = std::ranges::all_of(taylor, is_bounded)};
}

}  // namespace

FunctionList::FunctionList(int variables, int degree, std::vector<double> polynomials,
                           std::vector<Term> terms)
    : monomials_(MonomialCount(variables)),
      stride_(MonomialCount(variables, degree)),
      polynomials_(std::move(polynomials)),
      terms_(std::move(terms)) {}

Curvature FunctionList::Assign(int index, const Form& form, std::span<const Interval> box) {
  std::copy_n(form.quadratic.begin(), stride_,
              &polynomials_[static_cast<std::size_t>(index) * stride_]);
  Curvature curvature = PolynomialCurvature(index, box);
  if (form.terms.empty()) return curvature;
  const bool is_one_term = form.terms.size() == 1 && curvature.affine();
  use_ends_.resize(index, uses_.size());
  for (const auto& [weight, expression] : form.terms) {
    const int term = std::ranges::find(terms_, expression, &Term::expression) - terms_.begin();
    if (term == terms_.size()) terms_.push_back(Survey(expression, box));
    uses_.push_back({term, weight});
    curvature = curvature + weight * terms_[term].curvature;
  }
  use_ends_.push_back(uses_.size());
  // One part's curvature may outweigh another's.
  if (curvature.known() || is_one_term) return curvature;
  return FindCurvature(ToExpression(form, box.size()), box);
}

Curvature FunctionList::PolynomialCurvature(int index, std::span<const Interval> box) const {
  if (stride_ < monomials_) return {};
  return QuadraticCurvature(box.size(), &polynomials_[static_cast<std::size_t>(index) * stride_],
                            MovingVariables(box));
}

std::size_t FunctionList::memory_bytes() const {
  std::size_t bytes = std::span(polynomials_).size_bytes() + std::span(terms_).size_bytes() +
                      std::span(uses_).size_bytes() + std::span(use_ends_).size_bytes();
  for (const Term& term : terms_) bytes += term.expression.nodes().size_bytes();
  return bytes;
}

double FunctionList::Evaluate(int index, std::span<const double> basis_values) const {
  const double* const polynomial = &polynomials_[static_cast<std::size_t>(index) * stride_];
  double value = std::inner_product(polynomial, polynomial + stride_, basis_values.begin(), 0.0);
  for (const Use& use : UsesOf(index)) value += use.weight * basis_values[monomials_ + use.term];
  return value;
}

std::vector<double> FunctionList::Tabulate() const {
  std::vector<double> table(static_cast<std::size_t>(size()) * width());
  for (int index = 0; index < size(); ++index) AddTo(index, 1, &table[index * width()]);
  return table;
}

Interval RangeOf(const double* function, std::span<const Term> terms,
                 std::span<const Interval> box) {
  Interval range = QuadraticRange(function, box);
  const double* const weights = function + MonomialCount(box.size());
  for (std::size_t t = 0; t < terms.size(); ++t) range = range + weights[t] * terms[t].range;
  return range;
}

}  // namespace fettle::controls
