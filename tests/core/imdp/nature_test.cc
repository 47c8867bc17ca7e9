#include "core/imdp/nature.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/random.h"

namespace fettle {
namespace {

// Sorts the successors and serves them in turn.
long double ByOrdering(const IntervalRow& row, const std::vector<double>& values, bool minimise) {
  std::vector<int> order(row.size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) { return minimise ? values[i] : -values[i]; });
  long double left = 1 - std::accumulate(row.lower, row.lower + row.size, 0.0L);
  long double value = 0;
  for (const int i : order) {
    const long double share = std::min(left, static_cast<long double>(row.upper[i]) - row.lower[i]);
    value += (row.lower[i] + share) * values[i];
    left -= share;
  }
  return value;
}

TEST(NatureTest, AgreesWithOrderingWithinItsRoundingFromAnyPivot) {
  Random random(1);
  for (int trial = 0; trial < 600; ++trial) {
    const int size = 2 + random.Below(trial % 10 == 0 ? 300 : 20);
    std::vector<StateIndex> successors(size);
    std::iota(successors.begin(), successors.end(), 0);
    std::vector<double> lower(size), upper(size), values(size);
    for (int i = 0; i < size; ++i) {
      lower[i] = random.Below(2) * random.Uniform() / size;
      upper[i] = i == 0 ? 1 : lower[i] + random.Below(3) * random.Uniform() / size;
      // With many ties, or of many sizes.
      values[i] = trial % 2 == 0 ? random.Below(5) - 2 : std::exp(30 * random.Uniform());
    }
    const double slack = SettleBounds(lower, upper);
    const IntervalRow row = {successors.data(), lower.data(), upper.data(), size, slack};
    const Stakes stakes = {.values = values.data(), .minimise = random.Below(2) == 0};
    const long double exact = ByOrdering(row, values, stakes.minimise);

    int pivot = random.Below(size);
    const Reply reply = FindReply(row, stakes, pivot);
    EXPECT_LE(std::abs(reply.value - exact), reply.rounding + 1e-18) << trial;

    double mass = 0;
    double value = 0;
    for (const Hop& move : BestReply(row, stakes, {})) {
      EXPECT_GE(move.chance, lower[move.to]);
      EXPECT_LE(move.chance, upper[move.to] + 1e-16);
      mass += move.chance;
      value += move.chance * values[move.to];
    }
    EXPECT_NEAR(mass, 1, 1e-12);
    EXPECT_NEAR(value, reply.value, 1e-10 * (1 + std::abs(reply.value)));
  }
}

}  // namespace
}  // namespace fettle
