#include "core/imdp/simulate.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/core/imdp/brute_force.h"
#include "tests/core/imdp/models.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using Form = Property::Form;

absl::StatusOr<Simulation> Simulated(const IntervalSolution& solution, Nature nature,
                                     Limits limits = {}) {
  return Simulate(*solution.policy, nature, {.episodes = 500, .limits = limits}, {}, nullptr);
}

TEST(SimulateTest, TheWorstCaseRealisesTheValueAndARandomNatureDoesNoWorse) {
  const TinyQuestion questions[] = {{Form::kUntil, Direction::kMin, Direction::kMax},
                                    {Form::kUntil, Direction::kMax, Direction::kMin, 1, 4},
                                    {Form::kRewardToGoal, Direction::kMin, Direction::kMax},
                                    {Form::kCumulative, Direction::kMin, Direction::kMax},
                                    {Form::kCumulative, Direction::kMax, Direction::kMin, 0.7}};
  for (const TinyQuestion& question : questions) {
    for (int seed = 0; seed < 8; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed);
      const IntervalSolution solution =
          Solved({.discount = question.discount, .table = RandomTinyTable({}, random)},
                 {.property = question.AsProperty()});
      if (std::isinf(solution.value)) {
        EXPECT_THAT(Simulated(solution, Nature::kAsSolved),
                    testing::FailsWith(absl::StatusCode::kOutOfRange, "infinite"));
        continue;
      }
      const Simulation worst = *Simulated(solution, Nature::kAsSolved);
      EXPECT_NEAR(worst.mean, solution.value, 4 * worst.standard_error + 1e-5);
      const Simulation luck = *Simulated(solution, Nature::kRandom);
      const double sign = question.planner == Direction::kMax ? 1 : -1;
      EXPECT_GE(sign * (luck.mean - solution.value), -4 * luck.standard_error - 1e-5);
    }
  }
}

TEST(SimulateTest, ARandomNatureTakesEachCornerAlikeOnAnyNumberOfThreads) {
  const TableSpec table = TableOf({{{{{1, 0.1, 0.9}, {2, 0.1, 0.7}}}}, {{{{1, 1}}}}, {{{{2, 1}}}}});
  const IntervalSolution solution = Solved({.table = table}, Asking(Form::kUntil, "maxmin"));
  const Simulation alone = *Simulated(solution, Nature::kRandom, {.threads = 1});
  EXPECT_NEAR(alone.mean, (0.1 + 0.7) / 2, 4 * alone.standard_error);
  WorkerPool pool({.threads = 3});
  EXPECT_EQ(Simulated(solution, Nature::kRandom, {.pool = &pool})->mean, alone.mean);
}

}  // namespace
}  // namespace fettle
