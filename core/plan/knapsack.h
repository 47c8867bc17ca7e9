// The multiple-choice knapsack: at most one option from each group, for the most saving within a
// budget.
//
// Taking the steps of each group's upper hull in order of saving for their price solves the linear
// relaxation, which bounds every choice. The best choice differs from that one in few groups, so a
// dynamic program takes the groups in order of what a change in them loses at the relaxation's
// price of money, and drops each state whose own bound cannot win.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fettle::plan {

inline constexpr int kNothing = -1;

// Both are finite, and the price is not negative.
struct Option {
  double price = 0;
  double saving = 0;
};

struct Selection {
  std::vector<int> chosen;  // By group: a position among its options, or `kNothing`.
  double saving = 0;
  double bound = 0;          // No choice saves more. It equals `saving` if that is the best.
  double relaxed_bound = 0;  // That of the linear relaxation, which is never the lesser.
  double marginal = 0;       // What a unit of budget saves in the relaxation.
};

// Prices count to nine digits of the greatest. The budget is not negative, and may be infinite.
// After `effort` states it settles for the best so far.
Selection Select(std::span<const std::span<const Option>> groups, double budget,
                 std::int64_t effort = 3'000'000);

}  // namespace fettle::plan
