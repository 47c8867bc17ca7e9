#include "core/imdp/controls/incumbent.h"

#include <cmath>

namespace fettle::controls {

void Incumbent::Reset(const Domain& domain, const Envelope& envelope) {
  domain_ = &domain;
  envelope_ = &envelope;
  objective_basis_.Reset(domain.variables(), envelope.terms);
  constraint_basis_.Reset(domain.variables(), domain.constraint_terms);
  profile_.resize(envelope.count);
  value_ = -kInfinity;
}

int Incumbent::Try(const Coordinates& point) {
  Coordinates snapped = point;
  domain_->Snap(snapped);
  if (domain_->Admits(snapped.data(), constraint_basis_)) {
    const int leader = TryFeasible(snapped.data());
    if (domain_->listed.none() || snapped == point) return leader;
  }
  return Evaluate(point.data());
}

int Incumbent::TryFeasible(const double* point) {
  const int leader = Evaluate(point);
  if (profile_[leader] > value_) {
    value_ = profile_[leader];
    std::copy_n(point, domain_->variables(), point_.begin());
  }
  return leader;
}

int Incumbent::Evaluate(const double* point) {
  objective_basis_.MoveTo(point);
  for (int j = 0; j < envelope_->count; ++j) {
    profile_[j] = objective_basis_.Evaluate(envelope_->function(j));
  }
  return (envelope_->least ? std::ranges::min_element(profile_)
                           : std::ranges::max_element(profile_)) -
         profile_.begin();
}

double Incumbent::Magnitude(int function) const {
  double magnitude = 0;
  for (int k = 0; k < envelope_->width; ++k) {
    magnitude += std::abs(envelope_->function(function)[k]) *
                 std::max(1.0, std::abs(objective_basis_.values()[k]));
  }
  return magnitude;
}

}  // namespace fettle::controls
