// The parts on which the default method's guarantee rests, each against a closed form.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/abstraction/convolution/smoother.h"
#include "core/abstraction/convolution/table.h"
#include "core/base/random.h"
#include "core/gaussian/normal.h"

namespace fettle::abstraction {
namespace {

using Nodes = std::vector<double>;

Nodes RandomNodes(Random& random, int count, double low, double high) {
  Nodes nodes = {low, high};
  while (nodes.size() < count) nodes.push_back(std::lerp(low, high, random.Uniform()));
  std::ranges::sort(nodes);
  return nodes;
}

// The multilinear function, from `axis` on.
double Interpolate(const std::vector<Nodes>& nodes, std::span<const double> values,
                   const Nodes& point, std::size_t axis = 0) {
  if (axis == nodes.size()) return values[0];
  const Nodes& along = nodes[axis];
  if (along.size() == 1) return Interpolate(nodes, values, point, axis + 1);
  const std::size_t k =
      std::upper_bound(along.begin() + 1, along.end() - 1, point[axis]) - along.begin();
  const std::size_t block = values.size() / along.size();
  return std::lerp(Interpolate(nodes, values.subspan((k - 1) * block, block), point, axis + 1),
                   Interpolate(nodes, values.subspan(k * block, block), point, axis + 1),
                   std::clamp((point[axis] - along[k - 1]) / (along[k] - along[k - 1]), 0.0, 1.0));
}

// Of a line of knots, cell by cell from the Gaussian's mass and first moment there.
double Expectation(const Nodes& knots, const Nodes& line, double mean, double sd) {
  double total = line[0];
  for (std::size_t k = 1; k + 1 < knots.size(); k += 2) {
    const double low = (knots[k] - mean) / sd;
    const double high = (knots[k + 1] - mean) / sd;
    const double slope = (line[k + 1] - line[k]) / (high - low);
    total += (line[k] - line[0] - slope * low) * (NormalCdf(high) - NormalCdf(low)) +
             slope * (NormalDensity(low) - NormalDensity(high));
  }
  return total;
}

// The most by which the interpolant lies above the expectation, and below it.
Interval Miss(const Nodes& edges, const std::function<double(double)>& value, const Nodes& means,
              double spacing, const Nodes& sds, Random& random) {
  Nodes knots;
  for (const double edge : edges) knots.insert(knots.end(), 2, edge);
  Nodes line(knots.size());
  std::ranges::transform(knots, line.begin(), value);
  line.front() = line.back() = 0;
  Budget budget({.threads = 1}, {});
  Smoother smoother(knots, {}, means, spacing, sds);
  EXPECT_TRUE(smoother.Weigh(budget));
  Nodes values(smoother.node_count());
  smoother.Apply(line.data(), values.data(), 1);
  Interval miss = {1, -1};
  for (int trial = 0; trial < 500; ++trial) {
    const double mean = std::lerp(means.front(), means.back(), random.Uniform());
    const double sd = std::lerp(sds.front(), sds.back(), random.Uniform());
    const double above =
        Interpolate({means, sds}, values, {mean, sd}) - Expectation(knots, line, mean, sd);
    miss = Hull(miss, {above, above});
  }
  return miss;
}

TEST(Smoother, LiesBelowTheExpectationAtAnyMeanAndSd) {
  for (int seed = 0; seed < 240; ++seed) {
    Random random(seed);
    const double sd = std::pow(10, -2.5 * random.Uniform());
    const std::array sds = {Nodes{sd}, RandomNodes(random, 4, sd, 2 * sd),
                            RandomNodes(random, 5, 0, sd)};
    // With one jump, one kink or one ramp at a time, no slack hides another's lack.
    const std::array<std::function<double(double)>, 4> values = {
        [&](double) { return random.Normal(); }, [](double) { return 1; },
        [](double) { return -1; }, [](double x) { return x * x - 1; }};
    const Nodes edges = RandomNodes(random, 2 + random.Below(12), -1, 1);
    const Nodes means = RandomNodes(random, 2 + random.Below(60), -1.5, 1.5);
    const double spacing = seed % 5 == 0 ? 0.5 : 0;
    EXPECT_LE(Miss(edges, values[seed % 4], means, spacing, sds[seed % 3], random).high, 0) << seed;
  }
}

TEST(Smoother, LosesOnlyTheSquareOfTheSpacing) {
  Random random(0);
  const Nodes edges = RandomNodes(random, 30, -1, 1);
  const auto loss = [&](int intervals) {
    Nodes means;
    for (int k = 0; k <= intervals; ++k) means.push_back(2.0 * k / intervals - 1);
    return -Miss(edges, [](double x) { return std::cos(3 * x); }, means, 0, {0.2}, random).low;
  };
  EXPECT_LT(loss(40), 0.01);
  EXPECT_LT(loss(160), loss(40) / 12);
}

TEST(Table, FloorsLieBelowTheFunctionAtEveryLevel) {
  Budget budget({.threads = 1}, {});
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const int axes = 1 + seed % 5;
    std::vector<Nodes> nodes;
    std::size_t size = 1;
    for (int a = 0; a < axes; ++a) {
      nodes.push_back(RandomNodes(random, 2 + random.Below(24 / axes), 0, 1));
      size *= nodes.back().size();
    }
    Table table(nodes, Nodes(axes, 30));
    for (std::size_t k = 0; k < size; ++k) table.values().push_back(random.Normal() + 0.01 * k);
    ASSERT_TRUE(table.Prepare(-1e9, budget));
    for (int trial = 0; trial < 20; ++trial) {
      Window window;
      window.pinned.fill(-1);
      for (int a = 0; a < axes; ++a) {
        const double low = 1.2 * random.Uniform() - 0.1;
        window.sides[a] = {low, low + std::pow(random.Uniform(), 3)};
      }
      const Floor floor = table.FloorOver(window, 1 << random.Below(12), trial % 2 == 0);
      for (int sample = 0; sample < 20; ++sample) {
        Nodes point;
        double plane = floor.base;
        for (int a = 0; a < axes; ++a) {
          const Interval side = window.sides[a];
          point.push_back(side.low +
                          side.width() * std::clamp(2 * random.Uniform() - 0.5, 0.0, 1.0));
          plane += floor.slopes[a] * (point[a] - side.middle());
        }
        ASSERT_LE(std::max(plane, floor.least), Interpolate(nodes, table.values(), point)) << seed;
      }
    }
  }
}

}  // namespace
}  // namespace fettle::abstraction
