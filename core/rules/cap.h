// A cap on the chance of failure in the next step, for any kind of POMDP.
//
// The chance is one of the belief, so no alpha-function can carry the cap: a plan that keeps it at
// one belief is cheaper than any lawful plan at a worse one. Instead the model is solved with a
// price on top of the failure's cost, which makes the plans look ahead and inspect as the cap
// needs, and each answer leaves out what the cap forbids. Simulation picks the price, and gives the
// value.

#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/rules/rules.h"

namespace fettle {

// How a policy of the priced model serves the model as written. In costs.
struct CapTerms {
  double price = 0;  // On top of the failure's cost.
  double claim = 0;  // The cost at the start, by the priced model, less the price of that step.
  double shift = 0;  // What that is too high by.

  // Within what a solve's check allows.
  bool is_slight() const { return std::abs(shift) <= 0.015 * std::abs(claim - shift); }
};

// Turns the priced model's values into those of the model as written. It must not outlive the
// rules.
class CapFilter {
 public:
  CapFilter(const Rules& rules, double discount, std::optional<int> horizon, CapTerms terms)
      : rules_(rules), discount_(discount), horizon_(horizon), terms_(terms) {}

  const CapTerms& terms() const { return terms_; }

  // Drops the options whose `action` the cap forbids, and gives the others' chances of failure.
  // Where nothing meets the cap an order stays too, since a safer stopgap could put off the cure
  // for ever.
  template <typename Option, typename ChanceOf>
  std::vector<double> Admit(const ChanceOf& chance_of, std::vector<Option>& options) const {
    std::vector<double> chances;
    for (auto option = options.begin(); option != options.end(); ++option) {
      const auto earlier =
          std::ranges::find(options.begin(), option, option->action, &Option::action);
      chances.push_back(earlier == option ? chance_of(option->action)
                                          : chances[earlier - options.begin()]);
    }
    const double cap = rules_.max_failure_chance.value_or(1);
    const double admitted = AdmittedChance(cap, chances);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < options.size(); ++i) {
      const bool orders =
          rules_.keep_time() && rules_.actions[options[i].action].orders != kNoOrder;
      if (chances[i] > admitted && !(orders && admitted > cap)) continue;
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

  // Takes out what the later steps' prices add.
  template <typename Option>
  void Shift(int step, std::vector<Option>& options) const {
    const double shift = ShiftAt(step, std::ranges::min(options, {}, &Option::value).value);
    for (Option& option : options) option.value -= shift;
  }

 private:
  double Excess(int step, double failed_now, double failed_next) const;
  double ShiftAt(int step, double cost) const;

  const Rules& rules_;
  double discount_;
  std::optional<int> horizon_;
  CapTerms terms_;
};

}  // namespace fettle
