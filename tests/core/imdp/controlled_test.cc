// Whole solves of models whose bounds depend on a control.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/imdp/simulate.h"
#include "tests/core/imdp/models.h"

namespace fettle {
namespace {

using Form = Property::Form;

// Each try costs 1 + 4 effort^2, and succeeds with a chance of at least 0.1 + 0.5 effort.
IntervalSpec Repair() {
  return {.controls = {.controls = {{"effort", 0, 1}}, .control_cost = "4 * effort^2"},
          .states = {{.name = "broken",
                      .amount = {.cost = "1"},
                      .to = {{"fixed", "0.1 + 0.5 * effort", "0.9"}, {"broken", "0", "1"}}},
                     {.name = "fixed", .labels = {"goal"}, .to = {{"fixed", "1"}}}}};
}

// The least total over a fine grid of efforts.
double GridOptimum(double discount) {
  double least = INFINITY;
  for (int i = 0; i <= 100'000; ++i) {
    const double effort = i * 1e-5;
    least = std::min(least, (1 + 4 * effort * effort) / (1 - discount * (0.9 - 0.5 * effort)));
  }
  return least;
}

void ExpectProves(const IntervalSolution& solution, double value) {
  EXPECT_EQ(solution.stop_reason, StopReason::kConverged);
  EXPECT_LE(solution.lower, value * (1 + 1e-12));
  EXPECT_GE(solution.upper, value * (1 - 1e-9));
  EXPECT_LE(solution.upper - solution.lower, 1e-6 * value);
}

TEST(ControlledTest, EndlessTotalsAgreeWithAGridOverTheControl) {
  IntervalSpec spec = Repair();
  ExpectProves(Solved(spec), GridOptimum(1));
  ExpectProves(Solved(spec, Asking(Form::kRewardToGoal, "minmax")), GridOptimum(1));
  spec.discount = 0.9;
  ExpectProves(Solved(spec), GridOptimum(0.9));
}

TEST(ControlledTest, TheControlAchievesItsValueInSimulation) {
  const IntervalSolution solution = Solved(Repair());
  const Simulation run =
      *Simulate(*solution.policy, Nature::kAsSolved, {.episodes = 4'000}, {}, nullptr);
  EXPECT_NEAR(run.mean, solution.value, 4 * run.standard_error);
}

TEST(ControlledTest, AChanceIgnoresTheControlsCost) {
  IntervalSolveOptions options = Asking(Form::kUntil, "maxmin");
  EXPECT_EQ(Solved(Repair(), options).lower, 1);
  options.property->steps = 2;
  ExpectProves(Solved(Repair(), options), 1 - 0.4 * 0.4);
}

TEST(ControlledTest, AnActionWithControlsCompetesWithOneWithout) {
  IntervalSpec spec = Repair();
  IntervalSpec::State& broken = spec.states[0];
  broken.actions = {{.name = "try",
                     .to = std::exchange(broken.to, {}),
                     .controls = std::exchange(spec.controls, {})},
                    {.name = "replace", .amount = {.cost = "price"}, .to = {{"fixed", "1"}}}};
  spec.parameters["price"] = 9;
  ExpectProves(Solved(spec), GridOptimum(1));
  spec.parameters["price"] = 2;
  const IntervalSolution solution = Solved(spec);
  ExpectProves(solution, 3);
  EXPECT_THAT(solution.policy->Advise(0, 0).control, ::testing::IsEmpty());
}

TEST(ControlledTest, BoundsStillHoldWhereAControlCanStopTheRunForEver) {
  const IntervalSpec spec = {
      .controls = {.controls = {{"pace", 0, 1}}},
      .states = {{.name = "on",
                  .to = {{"on", "1 - pace"}, {"won", "0.25 * pace"}, {"lost", "0.75 * pace"}}},
                 {.name = "won", .labels = {"goal"}, .to = {{"won", "1"}}},
                 {.name = "lost", .to = {{"lost", "1"}}}}};
  const IntervalSolution solution = Solved(spec, Asking(Form::kUntil, "maxmin"));
  EXPECT_NEAR(solution.value, 0.25, 1e-6);
  EXPECT_LE(solution.lower, 0.25);
  EXPECT_GE(solution.upper, 0.25);
  EXPECT_GT(solution.policy->Advise(0, 0).control[0], 0);
}

}  // namespace
}  // namespace fettle
