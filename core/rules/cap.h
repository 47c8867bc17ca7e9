// A cap on the chance of failure in the next step, for any kind of POMDP.
//
// The chance is one of the belief, so no alpha-function can carry the cap: a plan that keeps it at
// one belief is cheaper than any lawful plan at a worse one. Instead the model is solved with a
// price on top of the failure's cost, which makes the plans look ahead and inspect as the cap
// needs, and each answer leaves out what the cap forbids. Simulation picks the price, and gives the
// value.

#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/rules/rules.h"

namespace fettle {

// How a policy of the priced model serves the model as written. In costs.
struct CapTerms {
  double price = 0;  // On top of the failure's cost.
  double shift = 0;  // What the later steps' values are too high by, at the start.
};

// Turns the priced model's values into those of the model as written.
class CapFilter {
 public:
  CapFilter(const Rules& rules, double discount, std::optional<int> horizon, CapTerms terms)
      : cap_(rules.max_failure_chance.value_or(1)),
        discount_(discount),
        horizon_(horizon),
        terms_(terms) {}

  const CapTerms& terms() const { return terms_; }

  // Drops the options whose `action` the cap forbids, and gives the others' chances of failure.
  template <typename Option, typename ChanceOf>
  std::vector<double> Admit(const ChanceOf& chance_of, std::vector<Option>& options) const {
    std::vector<double> chances;
    for (auto option = options.begin(); option != options.end(); ++option) {
      const auto earlier =
          std::ranges::find(options.begin(), option, option->action, &Option::action);
      chances.push_back(earlier == option ? chance_of(option->action)
                                          : chances[earlier - options.begin()]);
    }
    const double admitted = AdmittedChance(cap_, chances);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < options.size(); ++i) {
      if (chances[i] > admitted) continue;
      chances[kept] = chances[i];
      options[kept++] = options[i];
    }
    options.resize(kept);
    chances.resize(kept);
    return chances;
  }

  // The same, and takes the price out of each `value`, which is a cost. `failed_now` is the chance
  // that the belief's own step pays for a failure.
  template <typename Option, typename ChanceOf>
  void Apply(int step, double failed_now, const ChanceOf& chance_of,
             std::vector<Option>& options) const {
    const std::vector<double> chances = Admit(chance_of, options);
    for (std::size_t i = 0; i < options.size(); ++i)
      options[i].value -= Excess(step, failed_now, chances[i]);
  }

  // What the price adds to a value at this step.
  double Excess(int step, double failed_now, double failed_next) const;

 private:
  double cap_;
  double discount_;
  std::optional<int> horizon_;
  CapTerms terms_;
};

}  // namespace fettle
