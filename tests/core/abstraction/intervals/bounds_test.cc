#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/abstraction/intervals/axis_chances.h"
#include "core/abstraction/intervals/control_search.h"
#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/gaussian/normal.h"

namespace fettle::abstraction {
namespace {

using ::testing::ElementsAre;

constexpr int kSteps = 40;

double Along(const Interval& range, int step) { return range.low + range.width() * step / kSteps; }

double ChanceOf(const Interval& target, double mean, double sd) {
  return NormalCdf((target.high - mean) / sd) - NormalCdf((target.low - mean) / sd);
}

AxisMove RandomMove(Random& random) {
  const double mean = 3 * random.Normal();
  const double sd = 0.05 + random.Uniform();
  return {{mean, mean + random.Uniform()}, {sd, sd * (1 + random.Below(3) * random.Uniform())}};
}

template <typename Function>
Interval SampledRange(const AxisMove& move, const Function& function) {
  Interval range = {kInfinity, -kInfinity};
  for (int i = 0; i <= kSteps; ++i) {
    for (int j = 0; j <= kSteps; ++j) {
      const double value = function(Along(move.mean, i), Along(move.sd, j));
      range = Hull(range, {value, value});
    }
  }
  return range;
}

TEST(AxisChances, AreTheExtremesOverAllMeansAndSds) {
  const std::vector<double> edges = {-4, -2.5, -1, -0.9, 0, 0.3, 0.6, 2, 4};
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const AxisMove move = RandomMove(random);
    const AxisChances chances = BoundChances(edges, move, 5);
    for (int i = 0; i < chances.size(); ++i) {
      const Interval slot = {i == 0 ? -kInfinity : edges[chances.first + i - 1],
                             i + 1 == chances.size() ? kInfinity : edges[chances.first + i]};
      const Interval seen =
          SampledRange(move, [&](double mean, double sd) { return ChanceOf(slot, mean, sd); });
      EXPECT_LE(chances.lower[i], seen.low) << seed;
      EXPECT_GE(chances.upper[i], seen.high) << seed;
      EXPECT_NEAR(chances.lower[i], seen.low, 1e-9) << seed;
      EXPECT_NEAR(chances.upper[i], seen.high, 2e-3) << seed;
    }
  }
}

TEST(AxisChances, WithoutNoiseCountBothSidesOfAnEdgeButNotOfTheRange) {
  const std::vector<double> edges = {0, 1, 2};
  const auto slots = [&](Interval mean) {
    const AxisChances chances = BoundChances(edges, {mean, {}}, 5);
    return std::vector{chances.first, chances.first + chances.size() - 1};
  };
  EXPECT_THAT(slots({0, 0.5}), ElementsAre(1, 1));
  EXPECT_THAT(slots({2, 2}), ElementsAre(2, 2));
  EXPECT_THAT(slots({1, 1}), ElementsAre(1, 2));
  EXPECT_THAT(slots({1.5, 2.01}), ElementsAre(2, 3));
  const AxisChances split = BoundChances(edges, {{1, 1}, {}}, 5);
  EXPECT_THAT(split.lower, ElementsAre(0, 0));
  EXPECT_THAT(split.upper, ElementsAre(1, 1));
}

TEST(AxisChances, SlopesHoldTheDifferenceQuotients) {
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const AxisMove move = RandomMove(random);
    const double low = move.mean.low + random.Normal();
    const Interval target = {low, low + 2 * std::pow(random.Uniform(), 3)};
    const Interval seen = SampledRange(move, [&](double mean, double sd) {
      return (ChanceOf(target, mean + 1e-6, sd) - ChanceOf(target, mean - 1e-6, sd)) / 2e-6;
    });
    const Interval slope = BoundSlope(target, move);
    EXPECT_LE(slope.low, seen.low + 1e-8) << seed;
    EXPECT_GE(slope.high, seen.high - 1e-8) << seed;
  }
}

TEST(ControlSearch, FindsTheDeeperOfTwoValleysFromTheOther) {
  std::vector<ControlAxis> axes(2, {.stride = 8});
  for (ControlAxis& axis : axes) {
    for (int i = 0; i < 50; ++i) axis.settings.push_back({1.0 * i, 1.0 * i});
  }
  const auto cost_of = [](std::span<const Interval> box) {
    const auto distance = [&](double x, double y) {
      return std::hypot(std::clamp(x, box[0].low, box[0].high) - x,
                        std::clamp(y, box[1].low, box[1].high) - y);
    };
    return std::min(distance(5, 7) + 6, distance(43, 29));
  };
  Position best = {5, 7};
  const Enclosure least = ControlSearch(axes).Minimise(cost_of, 0, best);
  EXPECT_EQ(least.lower, 0);
  EXPECT_EQ(least.upper, 0);
  EXPECT_EQ(best, (Position{43, 29}));
  best = {5, 7};
  EXPECT_EQ(ControlSearch(axes).Improve(cost_of, 0, best), 0);
  best = {5, 7};
  EXPECT_LE(ControlSearch(axes).Minimise(cost_of, 10, best).lower, 0);
}

}  // namespace
}  // namespace fettle::abstraction
