// Anderson acceleration: from the last few inputs and outputs of an iteration, the mix of outputs
// whose change is least. It only guesses; no bound rests on it.

#pragma once

#include <deque>
#include <limits>
#include <vector>

namespace fettle::abstraction {

class Mixer {
 public:
  static constexpr int kDepth = 5;
  static constexpr int kVectors = 2 * (kDepth + 1);  // How many it holds.

  // Replaces `input` by the next one to try.
  void Advance(const std::vector<double>& output, std::vector<double>& input);

 private:
  struct Step {
    std::vector<double> output;
    std::vector<double> change;
  };

  std::vector<double> Weights() const;

  std::deque<Step> steps_;  // The newest first.
  double least_size_ = std::numeric_limits<double>::infinity();
  int pause_ = 0;  // Plain steps to take before mixing again.
  int next_pause_ = 1;
};

}  // namespace fettle::abstraction
