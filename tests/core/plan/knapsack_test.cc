#include "core/plan/knapsack.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <random>

namespace fettle::plan {
namespace {

using Groups = std::vector<std::vector<Option>>;

Selection SelectAmong(const Groups& groups, double budget, std::int64_t effort = 3'000'000) {
  const std::vector<std::span<const Option>> spans(groups.begin(), groups.end());
  Selection selection = Select(spans, budget, effort);
  Option sum;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    if (selection.chosen[group] == kNothing) continue;
    sum.price += groups[group].at(selection.chosen[group]).price;
    sum.saving += groups[group].at(selection.chosen[group]).saving;
  }
  EXPECT_LE(sum.price, budget * (1 + 1e-9));
  EXPECT_NEAR(sum.saving, selection.saving, 1e-9 * sum.saving);
  EXPECT_LE(selection.saving, selection.bound);
  EXPECT_LE(selection.bound, selection.relaxed_bound);
  return selection;
}

double BruteForce(const Groups& groups, double budget, std::size_t first = 0) {
  if (first == groups.size()) return 0;
  double best = BruteForce(groups, budget, first + 1);
  for (const Option& option : groups[first]) {
    if (option.price > budget) continue;
    best = std::max(best, option.saving + BruteForce(groups, budget - option.price, first + 1));
  }
  return best;
}

// Savings that follow the prices closely make it hard, and whole prices make ties.
Groups RandomGroups(std::mt19937& random, int count, bool whole) {
  std::uniform_real_distribution<double> uniform;
  const double spread = random() % 2 == 0 ? 1 : 20;
  Groups groups(count);
  for (std::vector<Option>& options : groups) {
    options.resize(random() % 4);
    for (Option& option : options) {
      option.price = whole ? static_cast<double>(random() % 12) : 12 * uniform(random);
      option.saving = option.price + spread * (uniform(random) - 0.2);
    }
  }
  return groups;
}

TEST(Knapsack, FindsWhatBruteForceFinds) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 600; ++trial) {
    const Groups groups = RandomGroups(random, 1 + trial % 9, trial % 2 == 0);
    const double budget = static_cast<double>(random() % 400) / 10;
    const double best = BruteForce(groups, budget);
    const Selection selection = SelectAmong(groups, budget);
    ASSERT_NEAR(selection.saving, best, 1e-9) << trial;
    ASSERT_EQ(selection.bound, selection.saving) << trial;
    ASSERT_GE(SelectAmong(groups, budget, trial % 12).bound, best - 1e-9) << trial;
  }
}

TEST(Knapsack, FindsWhatATableOverTheBudgetFinds) {
  constexpr int kBudget = 500;
  std::mt19937 random(2);
  for (int trial = 0; trial < 5; ++trial) {
    const Groups groups = RandomGroups(random, 300, true);
    std::vector<double> best(kBudget + 1);
    for (const std::vector<Option>& options : groups) {
      const std::vector<double> without = best;
      for (const Option& option : options) {
        const int price = static_cast<int>(option.price);
        for (int spent = price; spent <= kBudget; ++spent) {
          best[spent] = std::max(best[spent], without[spent - price] + option.saving);
        }
      }
    }
    EXPECT_NEAR(SelectAmong(groups, kBudget).saving, best.back(), 1e-8);
  }
}

TEST(Knapsack, BeatsTheGreedyChoiceAndStatesTheRelaxation) {
  // By saving for the price, the first comes first and then nothing else fits.
  const Selection selection = SelectAmong({{{6, 9}}, {{5, 7}}, {{5, 6}}}, 10);
  EXPECT_EQ(selection.chosen, std::vector({kNothing, 0, 0}));
  EXPECT_DOUBLE_EQ(selection.relaxed_bound, 9 + 7 * 4.0 / 5);
  EXPECT_DOUBLE_EQ(selection.marginal, 7.0 / 5);
}

TEST(Knapsack, GivesTheLesserWorkWhereTheGreaterDoesNotFit) {
  EXPECT_EQ(SelectAmong({{{1, 5}, {60, 100}}, {{1, 4}, {60, 90}}}, 61).chosen, std::vector({1, 0}));
}

TEST(Knapsack, PricesThatSumToTheBudgetFit) {
  EXPECT_EQ(SelectAmong(Groups(60, {{0.02, 1}}), 1).saving, 50);
  EXPECT_EQ(SelectAmong({{{0.1, 1}}, {{0.2, 1}}}, 0.3).saving, 2);
}

TEST(Knapsack, TakesAllWithNoLimitAndOnlyWhatIsFreeWithNoMoney) {
  const Groups groups = {{{0, 1}, {3, 2}}, {{1e9, 5}}, {{2, -1}}, {}};
  EXPECT_EQ(SelectAmong(groups, std::numeric_limits<double>::infinity()).saving, 7);
  EXPECT_EQ(SelectAmong(groups, 0).saving, 1);
}

TEST(Knapsack, ProvesTheBestAmongManyThatAreAlike) {
  const Selection selection = SelectAmong(Groups(5'000, {{60, 100}}), 6'059);
  EXPECT_EQ(selection.saving, 10'000);
  EXPECT_EQ(selection.bound, 10'000);
}

}  // namespace
}  // namespace fettle::plan
