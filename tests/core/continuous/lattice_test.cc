#include "core/continuous/lattice/lattice.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/base/random.h"
#include "core/continuous/filter.h"
#include "core/continuous/lattice/spacing.h"
#include "tests/core/support/example_specs.h"

namespace fettle {
namespace {

TEST(Axis, KeepsANormalsMomentsOnEvenAndGradedNodes) {
  Random random(1);
  for (const double growth : {1.0, 1.05}) {
    std::vector<double> points = {0};
    for (double gap = 1; points.size() < 80; gap *= growth) points.push_back(points.back() + gap);
    const Axis axis(points);
    for (int trial = 0; trial < 200; ++trial) {
      const double mean = axis.at(40) + random.Uniform() * axis.gap(40);
      const double sd = 3 * random.Uniform() * axis.gap(40);
      Band band;
      axis.Spread(mean, sd, 5, band);
      Gaussian laid = {.size = 1, .weight = 0};
      for (int node = band.first; const float chance : band.chances) {
        ASSERT_GE(chance, 0);
        laid = Merge(laid, {1, chance, {axis.at(node++)}});
      }
      EXPECT_NEAR(laid.weight, 1, 1e-6);
      EXPECT_NEAR(laid.mean[0], mean, 0.005 * axis.gap(40));
      if (sd > axis.gap(40) / 2) {
        EXPECT_NEAR(laid.covariance[0][0], sd * sd, 0.02 * sd * sd);
      }
    }
  }
}

TEST(Reduction, FindsTheDirectionsThatMatter) {
  const auto axes = [](const ContinuousSpec& spec) { return Reduction(*MustCompile(spec)).axes(); };
  EXPECT_EQ(axes(PipeSpec()), 2);
  ContinuousSpec stack = StackSpec(6);
  EXPECT_EQ(axes(stack), 1);
  stack.actions[0].next["part0"].mean = "1.1 * part0";
  EXPECT_EQ(axes(stack), 2);
  stack.actions[0].next["part1"].sd = "0.01 + part2^2";
  EXPECT_EQ(axes(stack), 3);
  // The sums overlap in part1, so their noise is correlated.
  stack = StackSpec(3);
  stack.failure->when = "part0 + part1 > 1";
  stack.inspections[1].reads = "part1 + part2";
  EXPECT_EQ(axes(stack), 3);
}

Gaussian MomentsOf(const Grid& grid, std::span<const Entry> belief) {
  Gaussian moments = {.size = grid.size(), .weight = 0};
  for (const Entry& entry : belief)
    moments = Merge(moments, {grid.size(), entry.weight, grid.Point(entry.index)});
  return moments;
}

// Three variables whose moves depend on each other at random: in chains, in cycles, or not at all.
ContinuousSpec RandomLinearSpec(Random& random) {
  ContinuousSpec spec = {.discount = 0.9, .cost = "x^2 + y^2 + z^2", .actions = {{.name = "go"}}};
  for (const char* name : {"x", "y", "z"}) {
    spec.variables.push_back({name, "-5", "5"});
    spec.initial[name] = {"0.4", "0.8"};
    if (random.Below(4) == 0) continue;
    std::string mean = "0.2";
    for (const char* other : {"x", "y", "z"}) {
      if (random.Below(2) == 0)
        mean += " + " + std::to_string(random.Uniform() - 0.5) + " * " + other;
    }
    spec.actions[0].next[name] = {mean, "0.45"};
  }
  return spec;
}

TEST(Lattice, MovesABeliefAsTheExactFilterDoes) {
  Random random(2);
  for (int trial = 0; trial < 12; ++trial) {
    const auto model = MustCompile(RandomLinearSpec(random));
    const Reduction reduction(*model);
    const auto lattice = BuildLattice(
        reduction, PlaceNodes(reduction, {reduction.Project(model->range), {13, 12, 12}}),
        {.negligible = 1e-6}, nullptr, 0);
    const PointModel& points = lattice->point_model;
    BeliefMaker maker;
    SparseBelief start;
    ToBelief(points.starts[0].belief, start);
    const PointMove& move = lattice->part().actions[0].moves[0];
    const std::span<const Entry> predicted = maker.Predict(points, start, move);
    const Gaussian found = MomentsOf(lattice->grid, predicted);
    const Gaussian exact = reduction.Project(Moments(Predict(*model, model->initial, 0)));
    for (int i = 0; i < 3; ++i) {
      EXPECT_NEAR(found.mean[i], exact.mean[i], 1e-3) << trial;
      for (int j = 0; j < 3; ++j)
        EXPECT_NEAR(found.covariance[i][j], exact.covariance[i][j], 5e-3) << trial;
    }

    // Pulling values back is the transpose of pushing chances on.
    std::vector<double> values(lattice->part().states);
    std::vector<double> pulled(values.size());
    for (double& value : values) value = random.Uniform();
    Transition::Scratch scratch;
    move.transition->Pull(values, pulled, scratch);
    EXPECT_NEAR(Expect(start, pulled.data()), Expect(predicted, values.data()), 1e-4) << trial;
  }
}

TEST(Lattice, PutsTheFailureLimitHalfwayBetweenTwoNodes) {
  const auto model = MustCompile(LaserSpec());
  const Reduction reduction(*model);
  const Axis axis = PlaceNodes(reduction, ProposeLayout(reduction)).axis(0);
  const int below = axis.Locate(10);
  EXPECT_NEAR(axis.at(below) + axis.gap(below) / 2, 10, 1e-9);
}

}  // namespace
}  // namespace fettle
