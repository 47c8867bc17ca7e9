// A transition that is given as a table of chances.

#pragma once

#include "core/pomdp/point_model.h"

namespace fettle {

class ListedTransition final : public Transition {
 public:
  ListedTransition(ChanceRows rows, int next_states);

  // The move's transition must be of this class.
  static const ChanceRows& RowsOf(const PointMove& move) {
    return static_cast<const ListedTransition&>(*move.transition).rows_;
  }

  Window Push(std::span<const Entry> belief, Scratch& scratch) const override;
  void Pull(std::span<const double> next, std::span<double> sums, Scratch& scratch) const override;
  bool forgets() const override { return false; }
  std::size_t bytes() const override { return rows_.bytes() + dense_.size() * sizeof(float); }

 private:
  ChanceRows rows_;
  int next_states_;
  Floats dense_;  // The same rows in whole blocks, where enough of them is filled to be quicker.
};

}  // namespace fettle
