// Models whose values are known by arithmetic, and what a solve does at its limits.

#include "core/imdp/solve.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/base/numbers.h"
#include "core/base/random.h"
#include "tests/core/imdp/models.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using Form = Property::Form;
using States = std::vector<std::vector<Option>>;
using testing::IsRefused;

MATCHER_P(Proves, value, "") {
  *result_listener << "[" << arg.lower << ", " << arg.upper << "]";
  const double slack = std::isinf(value) ? 0 : 1e-12 * std::abs(value);
  return arg.stop_reason == StopReason::kConverged && arg.lower <= value + slack &&
         value - slack <= arg.upper &&
         (arg.lower == arg.upper || arg.upper - arg.lower <= 1e-6 * std::abs(value));
}

std::vector<Option> Stay(StateIndex state, double reward = 0) { return {{{{state, 1}}, reward}}; }

// A walk on 0 to `size`, whose ends are never left. It may also wait.
States Walk(int size, double lower, double upper) {
  States states = {Stay(0)};
  for (int s = 1; s < size; ++s) {
    states.push_back({{{{s, 1}}}, {{{s - 1, lower, upper}, {s + 1, lower, upper}}, 1}});
  }
  states.push_back(Stay(size));
  return states;
}

// Large enough to be shared among threads. State 1 is never left.
TableSpec Tangle(int size) {
  Random random(3);
  States states(size);
  for (int s = 0; s < size; ++s) {
    for (int action = 0; action < 2; ++action) {
      Option& option = states[s].emplace_back(Option{.reward = random.Uniform()});
      for (int i = 0; i < 50; ++i)
        option.edges.push_back({i * (size / 50) + random.Below(size / 50), 0.01, 0.03});
    }
  }
  states[1] = Stay(1);
  return TableOf(states);
}

TEST(SolveTest, AHorizonCollectsOneMoreStateRewardThanItHasDecisions) {
  const IntervalSpec spec = {
      .discount = 0.5,
      .horizon = 2,
      .states = {{.name = "only", .amount = {.reward = "8"}, .to = {{"only", "1"}}}}};
  EXPECT_THAT(Solved(spec), Proves(8 + 4 + 2));
  EXPECT_THAT(Solved(spec, Asking(Form::kCumulative, "maxmin")), Proves(8 + 4));
}

TEST(SolveTest, ASlowLeakAroundACycleIsNotTakenForConvergence) {
  const States states = {{{{{1, 1 - 3e-8}, {2, 1e-8}, {3, 2e-8}}}}, {{{{0, 1}}}}, Stay(2), Stay(3)};
  EXPECT_THAT(Solved({.table = TableOf(states)}, Asking(Form::kUntil, "maxmin")), Proves(2.0 / 3));
}

TEST(SolveTest, AStateThatIsLeftOnceInAQuadrillionStepsIsStillExact) {
  const States states = {{{{{0, 1 - 3e-15}, {1, 1e-15}, {2, 2e-15}}, 1}}, Stay(1), Stay(2)};
  EXPECT_THAT(Solved({.table = TableOf(states)}, Asking(Form::kUntil, "maxmin")), Proves(2.0 / 3));
  EXPECT_THAT(Solved({.table = TableOf(states)}), Proves(1 / 3e-15));
}

TEST(SolveTest, ALongWalkHasTheGamblersChanceAndDuration) {
  TableSpec fair = TableOf(Walk(400, 0.5, 0.5));
  fair.start = 100;
  EXPECT_THAT(Solved({.table = fair}, Asking(Form::kUntil, "maxmin")), Proves(0.25));
  EXPECT_THAT(Solved({.table = fair}, Asking(Form::kCumulative, "maxmin")), Proves(100 * 300));

  TableSpec tilted = TableOf(Walk(200, 0.49, 0.51));
  tilted.start = 100;
  EXPECT_THAT(Solved({.table = tilted}, Asking(Form::kUntil, "maxmin")),
              Proves(1 / (1 + std::pow(51.0 / 49, 100))));
}

TEST(SolveTest, AStrategyDoesNotWaitWhereWaitingTiesWithGoing) {
  const IntervalSolution solution =
      Solved({.table = TableOf(Walk(9, 0.4, 0.6))}, Asking(Form::kUntil, "maxmin"));
  for (StateIndex state = 1; state < 9; ++state)
    EXPECT_EQ(solution.policy->Advise(state, 0).row, 2 * state);
}

TEST(SolveTest, StayingClearIsTheComplementOfReaching) {
  const States states = {{{{{1, 0.6, 0.8}, {2, 0.2, 0.4}}}}, Stay(1), Stay(2)};
  IntervalSolveOptions options = Asking(Form::kAlways, "maxmin");
  options.property->goal = {StateFormula::Kind::kNot, "", {options.property->goal}};
  EXPECT_THAT(Solved({.table = TableOf(states)}, options), Proves(0.6));
  EXPECT_THAT(Solved({.table = TableOf(states)}, Asking(Form::kNext, "maxmax")), Proves(0.4));
}

TEST(SolveTest, TheOneDirectionOfAChainIsNatures) {
  TableSpec table = TableOf({{{{{1, 0.6, 0.8}, {2, 0.2, 0.4}}}}, Stay(1), Stay(2)});
  EXPECT_THAT(Solved({.table = table}, Asking(Form::kUntil, "max")), Proves(0.2));
  table.chain = true;
  EXPECT_THAT(Solved({.table = table}, Asking(Form::kUntil, "max")), Proves(0.4));
  EXPECT_THAT(ValidateSolve(*Checked({.table = table}), Asking(Form::kUntil, "")),
              IsRefused("say what the planner"));
}

TEST(SolveTest, TotalsMayBeNegativeOrInfinite) {
  const TableSpec losing = TableOf({{{{{0, 0.5, 1}, {1, 0, 0.5}}, -1}}, Stay(1)});
  EXPECT_THAT(Solved({.table = losing}, Asking(Form::kCumulative, "maxmax")), Proves(-2));
  EXPECT_THAT(Solved({.table = losing}, Asking(Form::kCumulative, "maxmin")), Proves(-kInfinity));
  EXPECT_THAT(Solved({.table = losing}, Asking(Form::kRewardToGoal, "maxmax")), Proves(kInfinity));
}

TEST(SolveTest, ACycleOfBothSignsIsRefusedUnlessItLoses) {
  const auto cycle = [](double back) {
    return Checked(
        {.table = TableOf({{{{{1, 1}}, -2}}, {{{{0, 1}}, back}, {{{2, 1}}, 5}}, Stay(2)})});
  };
  EXPECT_THAT(*Solve(cycle(3), Asking(Form::kRewardToGoal, "minmax"), {}, nullptr), Proves(3));
  EXPECT_THAT(Solve(cycle(1), Asking(Form::kRewardToGoal, "minmax"), {}, nullptr),
              IsRefused("no least value"));
  EXPECT_THAT(Solve(cycle(2), Asking(Form::kCumulative, "minmax"), {}, nullptr),
              IsRefused("not defined"));
}

TEST(SolveTest, ASmallValueIsProvedBesideVastOnes) {
  const States states = {{{{{1, 1e-9}, {2, 1 - 1e-9}}}}, Stay(1, 1e6), Stay(2)};
  EXPECT_THAT(Solved({.discount = 0.9999, .table = TableOf(states)}),
              Proves(1e-3 * 0.9999 / (1 - 0.9999)));
}

TEST(SolveTest, AVastHorizonEndsOnceTheValuesHaveSettled) {
  const States states = {{{{{0, 0.5}, {1, 0.5}}, 1}}, {{{{0, 0.5}, {1, 0.5}}, 3}}};
  EXPECT_THAT(Solved({.horizon = 2'000'000'000, .table = TableOf(states)}),
              Proves(1 + 2 * (2e9 - 1)));
}

TEST(SolveTest, ResultsDoNotDependOnTheNumberOfThreads) {
  WorkerPool pool({.threads = 3});
  for (const Form form : {Form::kUntil, Form::kCumulative}) {
    const IntervalSpec spec = {.discount = 0.99, .table = Tangle(2'000)};
    IntervalSolveOptions options = Asking(form, "maxmin");
    options.limits = {.threads = 1, .pool = &pool};
    const IntervalSolution alone = Solved(spec, options);
    options.limits.threads = 3;
    const IntervalSolution shared = Solved(spec, options);
    EXPECT_EQ(alone.stop_reason, StopReason::kConverged);
    EXPECT_EQ(alone.lower, shared.lower);
    EXPECT_EQ(alone.upper, shared.upper);
  }
}

TEST(SolveTest, BoundsHoldWhereverASolveIsCancelled) {
  const auto model = Checked({.discount = 0.99, .table = Tangle(100)});
  IntervalSolveOptions bounded = Asking(Form::kUntil, "maxmin");
  bounded.property->steps = 30;
  for (const auto& options : {IntervalSolveOptions(), bounded, Asking(Form::kUntil, "maxmin")}) {
    const double value = Solve(model, options, {}, nullptr)->value;
    std::stop_source stop;
    const auto cancel = [&](const Progress&) { stop.request_stop(); };
    const IntervalSolution cut = *Solve(model, options, stop.get_token(), cancel);
    const IntervalSolution unstarted = *Solve(model, options, stop.get_token(), cancel);
    for (const IntervalSolution& solution : {cut, unstarted}) {
      EXPECT_EQ(solution.stop_reason, StopReason::kCancelled);
      EXPECT_LE(solution.lower, value);
      EXPECT_GE(solution.upper, value);
    }
  }
}

TEST(SolveTest, AHorizonThatOutgrowsTheMemoryKeepsItsBounds) {
  TableSpec table = TableOf(Walk(40, 0.4, 0.6));
  table.start = 20;
  const IntervalSpec spec = {.horizon = 400, .table = table};
  const IntervalSolution cut = Solved(spec, {{.limits = {.memory_bytes = 50'000}}});
  EXPECT_EQ(cut.stop_reason, StopReason::kMemoryLimit);
  EXPECT_LT(cut.lower, Solved(spec).lower);
  EXPECT_GT(cut.lower, 19);
  EXPECT_GE(cut.upper, Solved(spec).upper);
}

TEST(SolveTest, RefusesWhatTheModelLacks) {
  TableSpec table = TableOf({Stay(0)});
  table.labels = {{"gaol", {0}}};
  table.rewards.clear();
  const auto model = Checked({.table = table});
  EXPECT_THAT(ValidateSolve(*model, Asking(Form::kUntil, "maxmin")),
              IsRefused("unknown label 'goal'; did you mean 'gaol'?"));
  EXPECT_THAT(ValidateSolve(*model, {}), IsRefused("no costs or rewards"));
  EXPECT_THAT(ValidateSolve(*model, {{.method = "reference"}}),
              IsRefused("for models with controls"));
}

}  // namespace
}  // namespace fettle
