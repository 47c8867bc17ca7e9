// A model's costs and its failure limit, under a mixture.

#pragma once

#include <vector>

#include "core/continuous/model.h"

namespace fettle::mixture {

// Immutable and thread-safe.
class CostIntegral {
 public:
  CostIntegral(const StateFunction& cost, const Range& range);

  // The weights need not sum to 1.
  double operator()(const Mixture& mixture) const;

  // The cost is their sum.
  const std::vector<StateFunction>& terms() const { return terms_; }

 private:
  double Expect(const StateFunction& term, const Gaussian& gaussian) const;

  Range range_;
  std::vector<StateFunction> terms_;
};

// Immutable and thread-safe.
class FailureLimit {
 public:
  FailureLimit(const Failure& failure, const Range& range);

  // The part of the mixture that has failed, or that has not. Its weights sum to its chance.
  Mixture Part(const Mixture& mixture, bool failed) const;

  // The asset has failed where any of these is positive or, if `needs_all`, where all are. No one
  // line could follow the corner where two of them meet.
  const std::vector<StateFunction>& margins() const { return margins_; }
  bool needs_all() const { return needs_all_; }

 private:
  Mixture Cut(const Mixture& mixture, const StateFunction& margin, bool positive) const;

  Range range_;
  bool inclusive_;
  std::vector<StateFunction> margins_;
  bool needs_all_ = false;
};

// Scales a mixture whose weights sum to 1 to this chance. A negligible one leaves nothing.
Mixture WithChance(Mixture mixture, double chance);

}  // namespace fettle::mixture
