// A value function as the least of linear functions of the belief.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/pomdp/column_table.h"
#include "core/pomdp/point_model.h"

namespace fettle {

// The cost of one plan from each state.
struct Alpha {
  PointChoice choice;  // The plan's first step.
  bool answers_alarm = false;
  std::shared_ptr<const double[]> values;  // Shared between copies of a set.
  bool only_after_alarm = false;  // The rules forbid its action here, unless a failure forces it.
};

// Floats choose among the alphas, and doubles say what the chosen one costs. A rounding error can
// thus pick a slightly worse plan, but never flatter one.
class AlphaSet {
 public:
  explicit AlphaSet(int states) : table_(states) {}

  int size() const { return table_.size(); }
  const Alpha& operator[](int alpha) const { return alphas_[alpha]; }
  // The floats are the costs less this, so that they keep their differences under a discount near
  // 1. It follows from the first alpha alone.
  double level() const { return level_; }
  Rows rows() const { return table_.rows(); }

  // For `LeastOfSum`: 0 for each alpha that may be followed, and infinite for the others.
  const float* penalty(bool alarmed) const { return (alarmed ? after_alarm_ : always_).data(); }

  // Its value is less the level.
  Least Best(std::span<const Entry> belief, bool alarmed = false) const {
    return LeastOfSum(rows(), belief, penalty(alarmed));
  }

  void Add(Alpha alpha);

  // As for a `ColumnTable`.
  std::vector<int> KeepOnly(const std::vector<bool>& kept);

  std::size_t bytes() const;

  // What `Add` takes besides.
  std::size_t growth_bytes() const;

 private:
  void SetPenalties(int alpha);
  void WriteColumn(int alpha);
  double FirstLevel() const;

  double level_ = 0;
  ColumnTable table_;
  std::vector<Alpha> alphas_;
  Floats always_;
  Floats after_alarm_;
};

}  // namespace fettle
