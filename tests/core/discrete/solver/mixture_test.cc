#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/discrete/solver/optimist.h"
#include "core/discrete/solver/packing.h"
#include "core/discrete/solver/solve.h"
#include "tests/core/discrete/solver/models.h"

namespace fettle {
namespace {

// Amounts that fit, and prices that cover every item's gain with the same total, prove each other
// optimal.
TEST(Packing, EndsWithAmountsAndPricesThatProveEachOther) {
  constexpr int kItems = 40;
  Packing packing;
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int rows = 2 + seed * 2;
    std::vector<std::vector<Entry>> loads(kItems);
    std::vector<float> gains;
    for (std::vector<Entry>& load : loads) {
      for (int row = 0; row < rows; ++row)
        load.push_back({row, static_cast<float>(random.Uniform())});
      gains.push_back(static_cast<float>(0.5 + random.Uniform()));
    }
    std::vector<Entry> prices;
    const auto profit = [&](int item) {
      float left = gains[item];
      for (const Entry& price : prices) left -= price.weight * loads[item][price.index].weight;
      return left;
    };
    packing.Reset(rows, kBlock);
    for (int round = 0; round < 30; ++round) {
      for (int item = 0, offers = 0; item < kItems && offers < kBlock; ++item) {
        if (profit(item) < 1e-4) continue;
        packing.Offer(item, gains[item], loads[item]);
        ++offers;
      }
      packing.Solve(1e-5);
      packing.GetPrices(prices);
    }

    std::vector<Entry> amounts;
    packing.GetAmounts(amounts);
    std::vector<double> filled(rows);
    double gain = 0;
    for (const auto [item, amount] : amounts) {
      gain += amount * gains[item];
      for (const Entry& load : loads[item]) filled[load.index] += amount * load.weight;
    }
    double price_of_all = 0;
    for (const Entry& price : prices) price_of_all += price.weight;
    EXPECT_LE(std::ranges::max(filled), 1 + 1e-4);
    EXPECT_NEAR(gain, price_of_all, 1e-3);
    for (int item = 0; item < kItems; ++item) EXPECT_LT(profit(item), 1e-3);
  }
}

TEST(Optimist, StaysSmallAndSoundWhenItIsPruned) {
  const auto model = std::make_shared<DiscreteModel>(RandomModel(Random(5), 25, 0.9, {}));
  const DiscreteSolution exact = Solve(model, {.gap = 1e-4}, {}, {}).value();
  const auto parted = MakePartedModel(model, FindPartition(*model).value());
  Budget budget({}, {});
  const CertainCosts corners = SolveFullyObserved(*parted, budget);
  const Stages plans = BlindPlans(*parted, corners, budget);
  Optimist whole(*parted, corners, {});
  Optimist pruned(*parted, corners, {.usual_bytes = 1});
  for (int round = 0; round < 20; ++round) {
    const double before = pruned.value();
    whole.Improve(plans, 1e7, budget);
    pruned.Improve(plans, 1e7, budget);
    EXPECT_GE(pruned.value(), before);
    EXPECT_LE(parted->InOwnTerms(pruned.value()), exact.upper);
  }
  EXPECT_NEAR(parted->InOwnTerms(pruned.value()), exact.lower, 0.01 * std::abs(exact.lower));
  EXPECT_LT(pruned.graph().node_bytes(), whole.graph().node_bytes());
}

}  // namespace
}  // namespace fettle
