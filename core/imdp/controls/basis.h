// The monomials and the terms at one point, from which any vector of coefficients is evaluated.

#pragma once

#include <span>
#include <vector>

#include "core/expression/derivatives.h"
#include "core/imdp/controls/function_list.h"

namespace fettle::controls {

// Keeps its working memory between uses, so each thread needs its own.
class Basis {
 public:
  // The terms must outlive the calls that follow.
  void Reset(int variables, std::span<const Term> terms);

  // Derivatives will be taken along the `moving` variables; those along the rest mean nothing.
  void MoveTo(const double* point, VariableSet moving = {});

  std::span<const double> values() const { return values_; }

  double Evaluate(const double* function) const {
    double value = 0;
    for (std::size_t k = 0; k < values_.size(); ++k) value += function[k] * values_[k];
    return value;
  }

  // Writes the function's Taylor coefficients. Returns whether they are the whole of it. If there
  // is an `origin`, the function's polynomial is in the offsets from there.
  bool Expand(const double* function, double* taylor, const Coordinates* origin = nullptr) {
    Coordinates offsets;
    for (int i = 0; origin != nullptr && i < variables_; ++i)
      offsets[i] = values_[1 + i] - (*origin)[i];
    Recentre(variables_, function, origin != nullptr ? offsets.data() : &values_[1], taylor);
    return terms_.empty() || !AddTerms(function + monomials_, taylor);
  }

 private:
  // Returns whether any weight is not 0.
  bool AddTerms(const double* weights, double* taylor);

  int variables_ = 0;
  int monomials_ = 0;
  VariableSet moving_;
  std::span<const Term> terms_;
  std::vector<double> values_;
  bool terms_evaluated_ = false;
  std::vector<char> expanded_;  // By term: whether `expansions_` has it at this point.
  std::vector<double> expansions_;
  Differentiator<double> differentiator_;
};

}  // namespace fettle::controls
