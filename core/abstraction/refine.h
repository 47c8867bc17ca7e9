// Chooses the next grid: it guesses which widths the gap is due to, and narrows those.

#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/abstraction/method.h"

namespace fettle::abstraction {

// Serves one solve. Its choices depend on no clock.
class Refiner {
 public:
  // A round that has ended. Its plan has moved into the policy.
  struct Outcome {
    const Resolution& resolution;
    const RoundResult& result;
    const SystemPolicy& policy;
    double gap;
  };

  explicit Refiner(int order) : order_(order) {}

  // A finer resolution that `fits`, and that should meet `wanted_gap` or be a step towards it.
  // Nothing, if none that is much finer fits.
  std::optional<Resolution> Next(const Outcome& last, double wanted_gap,
                                 const std::function<bool(const Resolution&)>& fits);

 private:
  // A number of cells or of pieces, and the gap that is due to it.
  struct Dial {
    double Gap(double at) const;

    double count;
    double linear = 0;  // Shrinks with the width, and the next with its square.
    double quadratic = 0;
  };

  std::vector<Dial> Blame(const Outcome& last) const;

  int order_;
  double last_gap_ = 0;
  double expected_gap_ = 0;
  double doubt_ = 0;  // The share of the blame that is spread evenly.
};

}  // namespace fettle::abstraction
