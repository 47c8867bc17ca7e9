// Collects the pieces that a belief falls into under one item of news.

#pragma once

#include <vector>

#include "core/gaussian/gaussian.h"

namespace fettle {

class Posterior {
 public:
  explicit Posterior(std::size_t expected_pieces = 0);

  // `piece` has its weight from before the news. `tail_chance` is its chance of this news or of any
  // that is more extreme.
  void Add(const Gaussian& piece, double log_likelihood, double tail_chance);

  // Notes that the pieces only approximate the posterior.
  void MarkApproximate() { approximate_ = true; }
  bool approximate() const { return approximate_; }

  // Replaces `mixture` by the pieces, and returns the tail chance of the news. If no piece can
  // explain the news in finite numbers, the mixture stays and the chance is 0.
  double MoveInto(Mixture& mixture);

 private:
  Mixture pieces_;
  std::vector<double> log_likelihoods_;
  double tail_chance_ = 0;
  bool approximate_ = false;
};

}  // namespace fettle
