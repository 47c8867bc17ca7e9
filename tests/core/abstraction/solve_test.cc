#include "core/abstraction/solve.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/abstraction/simulate.h"
#include "core/gaussian/normal.h"
#include "tests/core/abstraction/example_systems.h"

namespace fettle {
namespace {

using testing::HasSubstr;

SystemSolution Solved(const SystemSpec& spec, const SolveOptions& options = {},
                      std::stop_token stop = {}, const OnProgress& on_progress = {}) {
  return Solve(CompileModel(spec).value(), options, std::move(stop), on_progress).value();
}

// The optimum is known to lie between `low` and `high`.
void ExpectHolds(const SystemSolution& solution, double low, double high) {
  EXPECT_LE(solution.lower, high);
  EXPECT_GE(solution.upper, low);
}

SystemSpec Coarse(SystemSpec spec, int cells) {
  for (SystemSpec::Variable& variable : spec.variables) variable.cells = cells;
  return spec;
}

TEST(SolveSystem, RefinesUntilTheMeanGapIsMet) {
  std::vector<Progress> reports;
  const SystemSolution solution =
      Solved(Coarse(ParkingSystem(), 10), {.gap = 0.12}, {},
             [&](const Progress& progress) { reports.push_back(progress); });
  EXPECT_EQ(solution.stop_reason, StopReason::kConverged);
  EXPECT_LE(solution.mean_gap, 0.12);
  EXPECT_EQ(solution.value, solution.lower);
  ExpectHolds(solution, 0.2601, 0.2604);
  ASSERT_GT(reports.size(), 1);
  EXPECT_EQ(reports.back().lower, solution.lower);
  EXPECT_EQ(reports.back().upper, solution.upper);

  const SystemPolicy& policy = *solution.policy;
  double total = 0;
  double volume = 0;
  for (int cell = 0; cell < policy.grid().cell_count(); ++cell) {
    const SystemAdvice advice = policy.AdviseCell(cell, 0);
    const StateBox box = policy.grid().BoxOf(policy.grid().PositionOf(cell));
    const double area = advice.place == Place::kOpen ? box[0].width() * box[1].width() : 0;
    total += area * (advice.upper - advice.lower);
    volume += area;
  }
  EXPECT_NEAR(volume, 400 - 48, 1e-9);
  EXPECT_NEAR(solution.mean_gap, total / volume, 1e-12);
}

TEST(SolveSystem, OneStepOfTheRobotIsTheChanceOfAimingAtTheMiddle) {
  SystemSpec spec = RobotSystem();
  spec.horizon = 1;
  const double chance = std::pow(2 * NormalCdf(1 / 0.866025) - 1, 2);
  ExpectHolds(Solved(spec), chance, chance);
}

TEST(SolveSystem, FourVariablesMeetAProductOfChancesAtEveryCellsCorner) {
  SystemSpec spec = Coarse(BuildingSystem(), 4);
  spec.horizon = 1;
  spec.next["zone2"].sd = "0.2 + 0.01 * radiator1";
  const SystemSolution solution = Solved(spec, {.gap = 0.1});
  const SystemPolicy& policy = *solution.policy;
  const SystemModel& model = policy.model();
  const auto chance = [&](const SystemState& x, double supply) {
    const std::array point = {x[0], x[1], x[2], x[3], supply};
    double product = 1;
    for (const SystemModel::Variable& variable : model.variables) {
      const double mean = variable.mean.expression.Evaluate(point.data());
      const double sd = variable.sd.expression.Evaluate(point.data());
      product *= NormalCdf((variable.range.high - mean) / sd) -
                 NormalCdf((variable.range.low - mean) / sd);
    }
    return product;
  };
  for (int cell = 0; cell < policy.grid().cell_count(); ++cell) {
    const SystemAdvice advice = policy.AdviseCell(cell, 0);
    const StateBox box = policy.grid().BoxOf(policy.grid().PositionOf(cell));
    for (int corner = 0; corner < 16; ++corner) {
      SystemState state;
      for (int i = 0; i < 4; ++i) state[i] = (corner >> i & 1) != 0 ? box[i].high : box[i].low;
      ASSERT_LE(advice.lower, chance(state, advice.control[0]));
      for (const double supply : {17, 18, 19, 20}) ASSERT_GE(advice.upper, chance(state, supply));
    }
  }
  EXPECT_LT(solution.mean_gap, 0.1);
}

// For x' = x + u + noise and a cost of x^2 + u^2, the value is p x^2 + c. The range is too wide to
// matter.
TEST(SolveSystem, AQuadraticCostMeetsTheRiccatiEquation) {
  constexpr double kDiscount = 0.9;
  double p = 0;
  for (int k = 0; k < 100; ++k) p = 1 + kDiscount * p / (1 + kDiscount * p);
  const double optimum = p + kDiscount * p * 0.09 / (1 - kDiscount);
  const SystemSolution solution = Solved({.discount = kDiscount,
                                          .variables = {{"x", "-4", "4", 20}},
                                          .controls = {{"u", -3, 3}},
                                          .start = {{"x", "1"}},
                                          .next = {{"x", {"x + u", "0.3"}}},
                                          .cost = "x^2",
                                          .control_cost = "u^2",
                                          .exit_cost = "100"},
                                         {.gap = 0.005});
  ExpectHolds(solution, optimum, optimum);
  EXPECT_EQ(solution.value, solution.upper);
  EXPECT_LE(solution.upper - solution.lower, 0.005 * optimum);
  EXPECT_NEAR(solution.policy->Advise({1}, 0).control[0], 1 - p, 0.05);
}

TEST(SolveSystem, ARewardIsANegatedCost) {
  SystemSpec spec = Coarse(BearingSystem(), 60);
  const SystemSolution as_cost = Solved(spec);
  ExpectHolds(as_cost, 11.040, 11.042);
  spec.reward = "-" + std::exchange(spec.cost, "");
  const SystemSolution as_reward = Solved(spec);
  EXPECT_NEAR(as_reward.value, -as_cost.value, 1e-3);
  EXPECT_EQ(as_reward.value, as_reward.lower);
}

// The best control holds the state at the very edge, where a careless bound dips below the value.
TEST(SolveSystem, ACliffBesideTheOptimumLeavesTheGapNarrow) {
  SystemSpec spec = BearingSystem();
  spec.next["heat"].sd = "0.001";
  spec.horizon = 20;
  const SystemSolution solution = Solved(spec);
  EXPECT_EQ(solution.rounds, 1);
  EXPECT_EQ(solution.stop_reason, StopReason::kConverged);
}

TEST(SolveSystem, AVariableThatIsClampedOrStaysNeverLeavesItsRange) {
  const SystemSolution solution = Solved({.horizon = 50,
                                          .variables = {{"x", "0", "1", 7}, {"y", "0", "1", 7}},
                                          .start = {{"x", "1"}, {"y", "0"}},
                                          .next = {{"x", {"min(1, 0.5 * x + 0.7)", "0"}}}});
  EXPECT_NEAR(solution.lower, 1, 1e-9);
  EXPECT_LT(solution.mean_gap, 1e-9);
}

TEST(SolveSystem, TheResultDoesNotDependOnTheThreads) {
  WorkerPool pool({.threads = 3});
  for (const SystemSpec& spec : {Coarse(ParkingSystem(), 12), BearingSystem()}) {
    const SystemSolution one = Solved(spec, {.gap = 0.3, .limits = {.threads = 1, .pool = &pool}});
    const SystemSolution all = Solved(spec, {.gap = 0.3, .limits = {.threads = 3, .pool = &pool}});
    EXPECT_EQ(one.lower, all.lower);
    EXPECT_EQ(one.upper, all.upper);
    EXPECT_EQ(one.policy->plan().stages[0].controls, all.policy->plan().stages[0].controls);
  }
}

TEST(SolveSystem, EachLimitIsNamedAndLeavesSoundBounds) {
  const SystemSpec spec = Coarse(ParkingSystem(), 10);
  const SystemSolution cramped = Solved(spec, {.gap = 1e-3, .limits = {.memory_bytes = 3'000'000}});
  EXPECT_EQ(cramped.stop_reason, StopReason::kMemoryLimit);
  EXPECT_GT(cramped.rounds, 0);

  const SystemSolution hurried = Solved(spec, {.limits = {.seconds = 1e-9}});
  EXPECT_EQ(hurried.stop_reason, StopReason::kTimeLimit);
  EXPECT_EQ(hurried.mean_gap, 1);
  EXPECT_EQ(hurried.policy->Advise({0, 0}, 3).control.size(), 2);

  std::stop_source stop;
  const SystemSolution cancelled =
      Solved(spec, {.gap = 1e-3}, stop.get_token(), [&](const Progress&) { stop.request_stop(); });
  EXPECT_EQ(cancelled.stop_reason, StopReason::kCancelled);
  EXPECT_EQ(cancelled.rounds, 1);
  for (const SystemSolution& solution : {cramped, hurried, cancelled}) {
    ExpectHolds(solution, 0.2601, 0.2604);
  }
}

TEST(SolveSystem, RefusesAGridThatCannotFitWithTheSizeThatItNeeds) {
  const auto refusal = [](const SystemSpec& spec, const SolveOptions& options) {
    return std::string(ValidateSolve(*CompileModel(spec).value(), options).message());
  };
  EXPECT_THAT(refusal(Coarse(BuildingSystem(), 100), {.limits = {.memory_bytes = 500'000'000}}),
              testing::ContainsRegex("100000000 cells needs [0-9]{5,6} MB .* limit is 500 MB"));
  EXPECT_THAT(refusal(Coarse(BuildingSystem(), 2'000'000'000), {}), HasSubstr("MB of memory"));
  EXPECT_THAT(refusal(ParkingSystem(), {.method = "interval"}), HasSubstr("'intervals'"));
}

TEST(SystemPolicy, SaysWhereARunHasEnded) {
  SystemSpec spec = Coarse(ParkingSystem(), 10);
  spec.start = {{"x", "5"}, {"y", "-1"}};
  const SystemSolution solution = Solved(spec, {.gap = 0.9});
  EXPECT_EQ(solution.lower, 1);
  const SystemPolicy& policy = *solution.policy;
  EXPECT_EQ(Simulate(policy, policy.model().start, {.episodes = 2}, {}, {})->mean, 1);
  const std::vector<std::tuple<SystemState, int, Place, double>> ends = {
      {{4, -4}, 0, Place::kReach, 1},
      {{5, 0}, 0, Place::kAvoid, 0},
      {{10.001, -2}, 0, Place::kOutside, 0},
      {{3, -2}, 10, Place::kOpen, 0}};
  for (const auto& [state, step, place, value] : ends) {
    const SystemAdvice advice = policy.Advise(state, step);
    EXPECT_EQ(advice.place, place);
    EXPECT_TRUE(advice.control.empty());
    EXPECT_EQ(advice.lower, value);
    EXPECT_EQ(advice.upper, value);
  }
  EXPECT_EQ(policy.Advise({-10, 10}, 9).control.size(), 2);
}

}  // namespace
}  // namespace fettle
