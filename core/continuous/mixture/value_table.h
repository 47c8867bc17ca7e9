// Alpha-functions, laid out for queries: one pass finds each component's mass, and one product of a
// matrix with those gives every function's value.

#pragma once

#include <span>
#include <vector>

#include "core/continuous/mixture/alpha.h"
#include "core/continuous/mixture/bank.h"

namespace fettle::mixture {

// Immutable and thread-safe once every stage has been added.
class ValueTable {
 public:
  // Space that one thread reuses from query to query.
  struct Scratch {
    std::vector<float> masses;
    std::vector<int> rows;
    std::vector<float> weights;
    std::vector<float> values;
  };

  // Keeps the components whose `uses` are positive.
  ValueTable(std::span<const Component> components, std::span<const int> uses, const Range& domain);

  void AddStage(std::span<const Alpha> alphas);

  const std::vector<Alpha>& alphas(int stage) const { return stages_[stage].alphas; }
  std::size_t bytes() const { return bytes_; }

  // The value of each of the stage's alpha-functions. It lives in `scratch`.
  std::span<const float> Values(int stage, const Mixture& belief, Scratch& scratch) const;

  double ValueAt(const Alpha& alpha, const Vector& state, Scratch& scratch) const;

 private:
  struct Stage {
    std::vector<Alpha> alphas;
    std::vector<int> components;  // Those that the stage uses: one for each row of `weights`.
    std::vector<float> weights;
  };

  Bank bank_;
  int variables_;
  std::vector<int> positions_;  // Of the dictionary's components in the bank.
  std::vector<Stage> stages_;
  std::size_t bytes_ = 0;
};

}  // namespace fettle::mixture
