#include "core/discrete/solver/solve.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/discrete/solver/partition.h"
#include "tests/core/discrete/solver/models.h"

namespace fettle {
namespace {

using ::testing::HasSubstr;

constexpr int kManyAges = 25;  // Enough states for the solver to keep the ages apart.

DiscreteSolution MustSolve(const DiscreteModel& model, double gap, const OnProgress& watch = {},
                           const Limits& limits = {}) {
  return Solve(std::make_shared<DiscreteModel>(model), {.gap = gap, .limits = limits}, {}, watch)
      .value();
}

// Solves, and expects the bounds to hold at every report and to meet.
DiscreteSolution ExpectProof(const DiscreteModel& model, double optimum, double gap,
                             double slack = 0) {
  const auto expect_within = [&](double lower, double upper) {
    EXPECT_LE(lower, optimum + slack);
    EXPECT_GE(upper, optimum - slack);
  };
  DiscreteSolution solution =
      MustSolve(model, gap, [&](const Progress& now) { expect_within(*now.lower, *now.upper); });
  expect_within(solution.lower, solution.upper);
  EXPECT_EQ(solution.stop_reason, StopReason::kConverged);
  EXPECT_LE(solution.upper - solution.lower, 1.01 * gap * std::abs(optimum));
  return solution;
}

TEST(DiscreteSolver, BoundsEncloseTheBruteForceOptimumAndThePolicyAchievesItsOwn) {
  for (int seed = 0; seed < 32; ++seed) {
    SCOPED_TRACE(seed);
    const DiscreteModel model = RandomModel(Random(seed), seed % 2 == 0 ? 1 : kManyAges,
                                            seed % 3 == 0 ? 1 : 0.9, 1 + seed / 2 % 4);
    const DiscreteSolution solution = ExpectProof(model, BruteForce(model), 1e-6);
    EXPECT_LE(BruteForce(model, solution.policy.get()), solution.value + 1e-6);
  }
}

// With so low a discount, four steps and the extremes of the rest pin the endless optimum.
TEST(DiscreteSolver, EndlessBoundsAgreeWithALongHorizon) {
  constexpr double kDiscount = 0.1;
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    DiscreteModel model = RandomModel(Random(seed, 1), seed % 2 == 0 ? 1 : kManyAges, kDiscount, 4);
    const double optimum = BruteForce(model);
    model.horizon.reset();
    ExpectProof(model, optimum, 1e-5, 6 * std::pow(kDiscount, 4));
  }
}

TEST(DiscreteSolver, ReachesThePublishedValueOfTheTigerAtAnyScale) {
  for (const double scale : {1.0, 1e-15, 1e25}) {
    DiscreteModel model = Tiger(0.95);
    for (DiscreteAction& action : model.actions) {
      for (double& cost : action.costs) cost *= scale;
    }
    ExpectProof(model, -19.3713684 * scale, 1e-6, 1e-7 * scale);
  }
}

// The best plan listens until one side leads by two. From a lead of 1 for the true or the wrong
// side, a cycle's cost and its discount at the end are linear in those from a lead of 0.
double TigerOptimum(double discount) {
  const double g = discount;
  const double returns = 2 * g * g * 0.85 * 0.15;
  const double cost = (1 + g + g * g * (0.85 * 0.85 * -10 + 0.15 * 0.15 * 100)) / (1 - returns);
  const double cycle = g * g * g * (0.85 * 0.85 + 0.15 * 0.15) / (1 - returns);
  return cost / (1 - cycle);
}

TEST(DiscreteSolver, ADiscountNearOneTakesNoMoreBackups) {
  ASSERT_NEAR(TigerOptimum(0.95), -19.3713684, 1e-6);
  for (const double discount : {0.999, 0.99999, 0.9999999}) {
    SCOPED_TRACE(discount);
    const double optimum = TigerOptimum(discount);
    EXPECT_LT(ExpectProof(Tiger(discount), optimum, 1e-4, -1e-8 * optimum).backups, 50'000);
  }
}

// Value iteration on the states themselves, where all are seen. Its span gives the limit.
double FullyObservedOptimum(const DiscreteModel& model) {
  std::vector<double> values(model.states);
  double change = 0;
  for (int sweep = 0; sweep < 400; ++sweep) {
    std::vector<double> next(model.states, std::numeric_limits<double>::infinity());
    for (int state = 0; state < model.states; ++state) {
      for (const DiscreteAction& action : model.actions) {
        double cost = action.costs[state];
        for (const Chance& to : action.to[state])
          cost += model.discount * to.weight * values[to.index];
        if (action.AllowedIn(state)) next[state] = std::min(next[state], cost);
      }
    }
    change = next[0] - values[0];
    values = next;
  }
  double cost = change * model.discount / (1 - model.discount);
  for (const Chance& state : model.start) cost += state.weight * values[state.index];
  return cost;
}

TEST(DiscreteSolver, AgreesWithValueIterationWhereTheStateIsSeen) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    DiscreteModel model = RandomModel(Random(seed, 2), 2, seed % 2 == 0 ? 0.9 : 0.9999, {});
    model.inspections[1].costs.assign(model.states, 1);
    model.observed = {0, 1, 2, 3, 4, 5};
    const double optimum = FullyObservedOptimum(model);
    ExpectProof(model, optimum, 1e-5, 1e-7 * std::abs(optimum));
  }
}

// Each action is free in one of two states, which is seen from the second step on. So only the
// first step costs anything, though a plan that does not look pays for ever.
DiscreteModel GuessOnce(double discount) {
  const ChanceRows anew = ToRows({{0.5, 0.5}, {0.5, 0.5}});
  return {.states = 2,
          .discount = discount,
          .start = {{0, 0.5}, {1, 0.5}},
          .actions = {{"one", anew, {0, 3.7}, {0}}, {"other", anew, {3.7, 0}, {0}}},
          .inspections = {{.result_count = 2, .shows = ToRows({{1, 0}, {0, 1}})}}};
}

TEST(DiscreteSolver, PaysForTheRoundingOfAFarHigherFirstLevel) {
  for (const double discount : {0.999, 0.999999, 0.999999999})
    ExpectProof(GuessOnce(discount), 1.85, 1e-3);
}

TEST(DiscreteSolver, AProhibitiveCostDoesNotCloseTheGap) {
  DiscreteModel model = GuessOnce(0.9);
  model.actions.push_back({"never", model.actions[0].to, {1e15, 1e15}, {0}});
  ExpectProof(model, 1.85, 1e-4);
}

TEST(DiscreteSolver, ATinyChanceOfAStateStillForbidsAnAction) {
  for (const double chance : {1e-13, 1e-16, 1e-60, 1e-200}) {
    SCOPED_TRACE(chance);
    // Running is free, but may leave a flaw with which it is not allowed, and which nothing shows.
    const DiscreteModel model = {.states = 2,
                                 .discount = 0.5,
                                 .start = {{0, 1}},
                                 .actions = {{"run", ToRows({{1, chance}, {0, 0}}), {0, 0}, {0}},
                                             {"renew", ToRows({{1, 0}, {1, 0}}), {3, 3}, {0}}},
                                 .inspections = {{.shows = ToRows({{1}, {1}})}}};
    const DiscreteSolution solution = MustSolve(model, 1e-4, {}, {.memory_bytes = 1'000'000});
    EXPECT_LE(solution.lower, 2);
    EXPECT_GE(solution.upper, 2);
    if (chance > 1e-17) {
      EXPECT_EQ(solution.stop_reason, StopReason::kConverged);
    }
    const DiscreteAdvice advice = solution.policy->Query({{{0, 1}, {1, chance}}}).value();
    EXPECT_EQ(advice.options[0].action, 1);
    EXPECT_THAT(advice.options[0].value, ::testing::AllOf(::testing::Ge(4), ::testing::Le(6.001)));
  }
}

TEST(DiscreteSolver, GivesTheSameResultOnAnyNumberOfThreads) {
  WorkerPool pool({.threads = 3});
  const DiscreteModel model = RandomModel(Random(5), kManyAges, 0.9, {});
  const DiscreteSolution one = MustSolve(model, 1e-4, {}, {.threads = 1, .pool = &pool});
  const DiscreteSolution three = MustSolve(model, 1e-4, {}, {.threads = 3, .pool = &pool});
  EXPECT_EQ(one.lower, three.lower);
  EXPECT_EQ(one.upper, three.upper);
  EXPECT_EQ(one.backups, three.backups);
}

TEST(DiscreteSolver, ALimitOrACancellationLeavesSoundBounds) {
  const DiscreteModel model = RandomModel(Random(3), kManyAges, 0.9, {});
  const DiscreteSolution exact = MustSolve(model, 1e-4);
  const auto expect_sound = [&](const DiscreteSolution& cut, StopReason reason) {
    EXPECT_EQ(cut.stop_reason, reason);
    EXPECT_LE(cut.lower, exact.upper);
    EXPECT_GE(cut.upper, exact.lower);
    EXPECT_TRUE(cut.policy->Query({{{0, 1}}}).ok());
  };
  expect_sound(MustSolve(model, 1e-12, {}, {.seconds = 1e-9}), StopReason::kTimeLimit);
  expect_sound(MustSolve(model, 1e-12, {}, {.memory_bytes = 250'000}), StopReason::kMemoryLimit);
  std::stop_source stop;
  const auto cancel = [&](const Progress& now) { return now.round == 1 && stop.request_stop(); };
  const auto shared = std::make_shared<DiscreteModel>(model);
  expect_sound(Solve(shared, {.gap = 1e-12}, stop.get_token(), cancel).value(),
               StopReason::kCancelled);

  const auto refused = Solve(shared, {.limits = {.memory_bytes = 1000}}, {}, {});
  EXPECT_TRUE(absl::IsResourceExhausted(refused.status()));
}

TEST(DiscreteSolver, AQueryEnclosesTheOptimumFromAnyBelief) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    DiscreteModel model = RandomModel(Random(seed, 3), kManyAges, 0.9, 3);
    const DiscreteSolution solution = MustSolve(model, 1e-4);
    const bool one_age = seed % 2 == 0;
    model.start = {{12, 0.3}, {one_age ? 13 : 31, 0.7}};
    const DiscreteAdvice advice = solution.policy->Query({model.start}).value();
    EXPECT_LE(advice.lower, BruteForce(model));
    EXPECT_GE(advice.upper, BruteForce(model));
    if (one_age) {
      EXPECT_TRUE(advice.guaranteed);
    }
    if (advice.guaranteed) {
      EXPECT_LE(BruteForce(model, solution.policy.get()), advice.options[0].value + 1e-6);
    }
  }
}

// States 1 and 2 are never mixed, yet lead to 3 and 4, which are. There a wrong guess costs 1.
TEST(DiscreteSolver, ABeliefOverTwoPartsIsNotTakenToKnowWhich) {
  DiscreteModel model = {.states = 70, .discount = 0.9, .horizon = 2, .start = {{0, 1}}};
  model.inspections.resize(1);
  model.actions.resize(2, {.inspections = {0}});
  for (int state = 0; state < model.states; ++state) {
    for (int guess = 0; guess < 2; ++guess) {
      DiscreteAction& action = model.actions[guess];
      if (state == 0) action.to.Add(3, 0.5);
      action.to.Add(state == 0 ? 4 : state < 3 ? state + 2 : state, state == 0 ? 0.5 : 1);
      action.to.EndRow();
      action.costs.push_back(state == 4 - guess ? 1 : 0);
    }
    model.inspections[0].shows.Add(0, 1);
    model.inspections[0].shows.EndRow();
  }
  const DiscreteAdvice advice =
      MustSolve(model, 1e-6).policy->Query({{{1, 0.5}, {2, 0.5}}}).value();
  EXPECT_FALSE(advice.guaranteed);
  EXPECT_GE(advice.upper, 0.9 * 0.5);
}

TEST(Partition, KeepsAgesApartThatNoOneObserves) {
  DiscreteModel model = RandomModel(Random(1), kManyAges, 0.9, {});
  model.observed.clear();
  const Partition partition = FindPartition(model).value();
  EXPECT_GE(partition.members.size(), kManyAges - 1);
  EXPECT_THAT(partition.members[0], ::testing::ElementsAre(0, 1, 2));

  model.start = {{0, 0.5}, {3, 0.5}};
  const Partition unsure = FindPartition(model).value();
  EXPECT_EQ(unsure.part_of[0], unsure.part_of[3]);
}

TEST(Partition, RefusesRatingsThatLookAlikeAndShareNoAction) {
  DiscreteModel model = Tiger(0.9);
  model.state_names = {"good", "worn"};
  model.actions = {{"run", ToRows({{1, 0}, {0, 0}}), {0, 0}, {1}},
                   {"mend", ToRows({{0, 0}, {1, 0}}), {1, 1}, {1}}};
  EXPECT_THAT(std::string(FindPartition(model).status().message()), HasSubstr("good, worn"));
}

}  // namespace
}  // namespace fettle
