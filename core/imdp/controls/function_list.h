// Functions of the controls, stored as quadratics plus weighted terms that they share.
//
// A weighted sum of such functions is one vector of coefficients: first those of the monomials, and
// then one for each term. Every program that a backup solves has such a vector as its objective.

#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "core/expression/form.h"

namespace fettle::controls {

// A part of a function that is not a quadratic, with what is known of it over the controls' box.
struct Term {
  Expression expression;
  Curvature curvature;
  Interval range;
  bool smooth;  // Its second derivatives are bounded.
};

// Immutable once it is filled.
class FunctionList {
 public:
  FunctionList() = default;

  // Starts from polynomials of this degree, one after another, and from terms that are yet unused.
  FunctionList(int variables, int degree, std::vector<double> polynomials,
               std::vector<Term> terms = {});

  // Makes function `index`, whose degree must allow it, equal to the form, and returns its
  // curvature. Call it at most once for each function, in rising order.
  Curvature Assign(int index, const Form& form, std::span<const Interval> box);

  // The curvature of a function's polynomial part.
  Curvature PolynomialCurvature(int index, std::span<const Interval> box) const;

  int size() const { return polynomials_.size() / stride_; }
  int width() const { return monomials_ + terms_.size(); }  // Of a vector of coefficients.
  std::span<const Term> terms() const { return terms_; }
  std::size_t memory_bytes() const;

  // Adds `weight` times a function to a vector of coefficients.
  void AddTo(int index, double weight, double* sum) const {
    const double* const polynomial = &polynomials_[static_cast<std::size_t>(index) * stride_];
    for (int k = 0; k < stride_; ++k) sum[k] += weight * polynomial[k];
    for (const Use& use : UsesOf(index)) sum[monomials_ + use.term] += weight * use.weight;
  }

  // Starts to load the first polynomials, which a backup reads in an order that no cache foresees.
  void Prefetch() const {
    constexpr std::size_t kPerLine = 8;
    constexpr std::size_t kMost = 512;
    for (std::size_t k = 0; k < std::min(polynomials_.size(), kMost); k += kPerLine) {
      __builtin_prefetch(&polynomials_[k]);
    }
  }

  // A function's value, from those of the monomials and the terms.
  double Evaluate(int index, std::span<const double> basis_values) const;

  // Every function's vector of coefficients, one after another.
  std::vector<double> Tabulate() const;

 private:
  struct Use {
    int term;
    double weight;
  };

  std::span<const Use> UsesOf(int index) const {
    if (index >= use_ends_.size()) return {};
    return {uses_.begin() + (index == 0 ? 0 : use_ends_[index - 1]),
            uses_.begin() + use_ends_[index]};
  }

  int monomials_ = 1;
  int stride_ = 1;
  std::vector<double> polynomials_;
  std::vector<Term> terms_;
  std::vector<Use> uses_;
  std::vector<int> use_ends_;  // Up to the last function that uses a term.
};

// Bounds over the box on the function with these coefficients.
Interval RangeOf(const double* function, std::span<const Term> terms,
                 std::span<const Interval> box);

}  // namespace fettle::controls
