// The likelihood of condition ratings under a hidden Markov chain, and its gradient.

#pragma once

#include <vector>

#include "core/fit/lives.h"
#include "core/fit/minimize.h"

namespace fettle::fit {

inline constexpr int kMaxRatings = 16;
inline constexpr int kMaxTicksInGap = 2'000;
inline constexpr int kPartsOfTick = 16;  // Ages are rounded to these.

// Rows of chances by rank, from 0 for the best rating.
struct Chain {
  Table moves;   // In one tick. No rating gets better.
  Table shows;   // What an inspector reports of each true rating.
  Table starts;  // At age 0: of a first life, and of a renewed one.

  static Chain Zero(int ratings);
};

Table Product(const Table& a, const Table& b);
Table Power(Table table, int exponent);

// Thread-safe. The lives and the budget must outlive it.
class RatingLikelihood {
 public:
  // A gap of n + f ticks is taken as n ticks, or with chance f as one more.
  RatingLikelihood(const Lives& lives, double tick, Budget& budget);

  // The log-likelihood, and its derivative in each chance. NaN once the budget is spent.
  double Evaluate(const Chain& chain, Chain& derivatives) const;

 private:
  struct Flat;

  double Forward(int first, int count, const Flat& chain, double* trail) const;
  void Backward(int first, int count, const Flat& chain, const double* trail, double* future,
                Flat& sums) const;
  void Smooth(std::span<const Life> lives, const Flat& chain, Flat& sums) const;
  Table ThroughPowers(const std::vector<Table>& powers, const Flat& sums) const;

  const Lives& lives_;
  Budget& budget_;
  Batches batches_;
  std::vector<int> gaps_;    // The different ones, in parts of a tick.
  std::vector<int> gap_of_;  // For each reading, the position of the gap before it.
  int most_ticks_ = 0;
};

}  // namespace fettle::fit
