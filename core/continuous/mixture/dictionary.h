// The free components that all alpha-functions choose from. Each round the least used make way for
// new candidates: shapes of the model's costs, and pull-backs, products and variants of the rest.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/base/random.h"
#include "core/continuous/mixture/component.h"
#include "core/continuous/mixture/forecast.h"

namespace fettle::mixture {

// Must not outlive the forecaster.
class Dictionary {
 public:
  explicit Dictionary(const Forecaster& forecaster);

  // The first is the constant.
  const std::vector<Component>& components() const { return components_; }

  // The components past this many are on their way out, and only wait for their users to be
  // refitted.
  int selectable() const { return selectable_; }

  // `uses` counts each component's users. New components are placed about `sites`. Returns the new
  // position of each component that has a user, or nothing if the budget ran out.
  std::vector<int> Evolve(int size, const Range& domain, std::span<const int> uses,
                          std::span<const Gaussian> sites, Random& random, Budget& budget);

 private:
  class Breeder;

  const Forecaster& forecaster_;
  std::vector<Vector> directions_;  // Along which some cost, gauge or move varies.
  std::vector<Component> components_;
  int selectable_ = 1;
};

}  // namespace fettle::mixture
