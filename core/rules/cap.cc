#include "core/rules/cap.h"

#include <cmath>

namespace fettle {

double CapFilter::Excess(int step, double failed_now, double failed_next) const {
  if (horizon_ == step + 1) return terms_.price * failed_now;
  const auto weight_of = [&](int steps) {
    return discount_ == 1 ? steps : 1 - std::pow(discount_, steps);
  };
  const double share_left =
      horizon_ ? weight_of(*horizon_ - 1 - step) / weight_of(*horizon_ - 1) : 1;
  return terms_.price * (failed_now + discount_ * failed_next) + share_left * terms_.shift;
}

}  // namespace fettle
