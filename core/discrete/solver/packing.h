// A small packing program, solved roughly by the simplex method as its items are offered:
//
//   maximise the sum of gain_j * amount_j, with amounts >= 0, where the items' loads times their
//   amounts sum to at most 1 in each row.
//
// It works in floats, and the caller makes the amounts exactly feasible. A general solver's set-up
// alone would take longer than all of this.

#pragma once

#include <span>
#include <vector>

#include "core/base/kernels.h"
#include "core/discrete/solver/packing_kernels.h"

namespace fettle {

// Scratch space for one thread.
class Packing {
 public:
  // Starts a program with no items, to which up to `offers` will be made at a time.
  void Reset(int rows, int offers);

  // The loads, by row, are best scaled to a greatest of 1.
  void Offer(int item, float gain, std::span<const Entry> loads);

  // Takes in the offers, and improves the amounts until no item gains more than `least_gain` a
  // unit. Items that end with no amount are forgotten.
  void Solve(float least_gain);

  float gain() const { return gain_; }

  // By item, for those that have any.
  void GetAmounts(std::vector<Entry>& amounts) const;

  // What one more unit of room would gain, by row, for the rows that are full.
  void GetPrices(std::vector<Entry>& prices) const;

  double work() const { return work_; }

 private:
  // A variable is an item's number, or the complement of a row's for the room left in it.
  static bool IsRoom(int variable) { return variable < 0; }

  void TakeOffers();
  int LeavingRow() const;
  void ForgetUnused();

  Tableau tableau_{};
  Floats body_;
  std::vector<float> amounts_;  // Of each row's variable.
  std::vector<int> row_variables_;
  std::vector<int> column_variables_;
  std::vector<float> column_;
  float gain_ = 0;

  std::size_t offer_stride_ = 0;
  Floats offer_loads_;  // An offer to a column, with the gains in the last row.
  std::vector<int> offered_;
  std::vector<Entry> terms_;
  double work_ = 0;
};

}  // namespace fettle
