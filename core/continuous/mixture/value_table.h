// Alpha-functions, laid out for queries: one pass finds each component's mass, and one product of a
// matrix with those gives every function's value.

#pragma once

#include <algorithm>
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
    Floats masses;
    std::vector<Entry> rows;
    Floats values;
  };

  // Keeps the components whose `uses` are positive.
  ValueTable(std::span<const Component> components, std::span<const int> uses, const Range& domain);

  // The last stage also serves all later ones.
  void AddStage(std::span<const Alpha> alphas);

  const Bank& bank() const { return bank_; }
  // In terms of the bank.
  const std::vector<Alpha>& alphas(int stage) const { return At(stage).alphas; }
  const std::vector<Component>& components() const { return components_; }
  const Range& domain() const { return domain_; }
  int count_components() const { return static_cast<int>(components_.size()); }
  int count_stages() const { return static_cast<int>(stages_.size()); }
  std::size_t count_alphas() const { return alphas_; }
  std::size_t bytes() const { return bytes_; }

  // The value of each of the stage's alpha-functions. It lives in `scratch`.
  std::span<const float> Values(int stage, const Mixture& belief, Scratch& scratch) const;

  double ValueAt(const Alpha& alpha, const Vector& state, Scratch& scratch) const;

 private:
  struct Stage {
    std::vector<Alpha> alphas;
    std::vector<int> components;  // Those that the stage uses: one for each row of `weights`.
    Floats weights;
  };

  const Stage& At(int stage) const {
    return stages_[std::min<std::size_t>(stage, stages_.size() - 1)];
  }

  Bank bank_;
  std::vector<Component> components_;  // The bank's, before they were rounded.
  std::size_t alphas_ = 0;
  Range domain_;
  std::vector<int> positions_;  // Of the dictionary's components in the bank.
  std::vector<Stage> stages_;
  std::size_t bytes_ = 0;
};

}  // namespace fettle::mixture
