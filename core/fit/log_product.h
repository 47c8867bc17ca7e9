// The logarithm of a long product, with few calls to `log`, which would take most of a filter's
// time.

#pragma once

#include <cmath>

namespace fettle::fit {

class LogProduct {
 public:
  // Of a size from 1e-200 to 1e200.
  void Multiply(double factor) {
    product_ *= factor;
    if (product_ > 1e-100 && product_ < 1e100) return;
    log_ += std::log(product_);
    product_ = 1;
  }

  double log() const { return log_ + std::log(product_); }

 private:
  double product_ = 1;
  double log_ = 0;
};

}  // namespace fettle::fit
