// The running mean of independent samples, and its standard error.

#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace fettle {

// Welford's update, which does not cancel when the mean dwarfs the spread.
class Tally {
 public:
  void Add(double sample) {
    const double gap = sample - mean_;
    mean_ += gap / static_cast<double>(++count_);
    squares_ += gap * (sample - mean_);
  }

  std::int64_t count() const { return count_; }
  double mean() const { return mean_; }
  double standard_error() const {
    if (count_ < 2) return std::numeric_limits<double>::infinity();
    return std::sqrt(squares_ / static_cast<double>(count_) / static_cast<double>(count_ - 1));
  }

 private:
  std::int64_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace fettle
