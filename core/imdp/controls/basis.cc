#include "core/imdp/controls/basis.h"

#include <algorithm>

namespace fettle::controls {

void Basis::Reset(int variables, std::span<const Term> terms) {
  variables_ = variables;
  monomials_ = MonomialCount(variables);
  terms_ = terms;
  terms_evaluated_ = false;
  values_.resize(monomials_ + terms.size());
  if (terms.empty()) return;
  expanded_.resize(terms.size());
  expansions_.resize(terms.size() * monomials_);
}

void Basis::MoveTo(const double* point, VariableSet moving) {
  if (terms_evaluated_ && moving == moving_ && std::equal(point, point + variables_, &values_[1])) {
    return;
  }
  EvaluateMonomials(variables_, point, values_.data());
  if (terms_.empty()) return;
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    values_[monomials_ + t] = terms_[t].expression.Evaluate(point);
  }
  moving_ = moving;
  terms_evaluated_ = true;
  std::ranges::fill(expanded_, false);
}

bool Basis::AddTerms(const double* weights, double* taylor) {
  bool any = false;
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    if (weights[t] == 0) continue;
    any = true;
    double* const expansion = &expansions_[t * monomials_];
    if (!expanded_[t]) {
      const std::span<const double> point = values().subspan(1, variables_);
      std::ranges::copy(differentiator_.Expand(terms_[t].expression, point, moving_), expansion);
      expanded_[t] = true;
    }
    for (int k = 0; k < monomials_; ++k) taylor[k] += weights[t] * expansion[k];
  }
  return any;
}

}  // namespace fettle::controls
