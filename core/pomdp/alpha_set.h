// A value function as the least of linear functions of the belief.

#pragma once

#include <span>
#include <vector>

#include "core/base/kernels.h"

namespace fettle {

// Each alpha-vector is the cost of one plan from each state. They are stored side by side, a state
// to a row, so that scoring all of them at a sparse belief is a sum of a few rows.
class AlphaSet {
 public:
  // The plan's first step.
  struct Label {
    int action = 0;
    int inspection = 0;
    bool answers_alarm = false;
  };

  explicit AlphaSet(int states) : states_(states) {}

  int size() const { return static_cast<int>(labels_.size()); }
  const Label& label(int alpha) const { return labels_[alpha]; }
  const float* row(int state) const { return values_.data() + state * stride_; }
  Rows rows() const { return {values_.data(), stride_, size()}; }

  // For `LeastOfSum`: 0 for each alpha that may be followed, and infinite for the others.
  const float* penalty(bool alarmed) const { return (alarmed ? after_alarm_ : always_).data(); }

  Least Best(std::span<const Entry> belief, bool alarmed) const {
    return LeastOfSum(rows(), belief, penalty(alarmed));
  }

  void Add(std::span<const float> values, Label label);

  // Removes the others. The last ones move into the gaps: returns each new place's old one.
  std::vector<int> KeepOnly(const std::vector<bool>& kept);

  std::size_t bytes() const { return values_.size() * sizeof(float); }

  // What the set takes while `Add` grows it: 0 if there is room for one more.
  std::size_t growth_bytes() const;

 private:
  std::size_t NextStride() const;
  void SetPenalties(int alpha);

  int states_;
  std::size_t stride_ = 0;
  Floats values_;
  std::vector<Label> labels_;
  Floats always_;
  Floats after_alarm_;
};

}  // namespace fettle
