#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/continuous/episode.h"
#include "core/continuous/lattice/lattice_method.h"
#include "core/continuous/mixture/mixture_method.h"
#include "core/continuous/mixture/survey.h"
#include "core/continuous/solve.h"
#include "core/gaussian/normal.h"
#include "tests/core/rules/lawful.h"
#include "tests/core/support/example_specs.h"

namespace fettle {
namespace {

constexpr double kStackOptimum = 41.66;

ContinuousSolution MustSolve(const ContinuousSpec& spec) {
  return Solve(MustCompile(spec), {.method = "mixture", .gap = 0.003, .limits = {}}, {}, {})
      .value();
}

std::vector<Choice> FirstChoices(const ContinuousPolicy& policy) {
  return policy.Query(policy.model().InitialBelief()).value();
}

std::shared_ptr<const ContinuousPolicy> AfterRounds(const ContinuousSpec& spec, int rounds,
                                                    int threads) {
  WorkerPool pool({.threads = threads});
  Budget budget({.pool = &pool}, {});
  const auto method = NewMixtureMethod(MustCompile(spec), {.seed = 5}, budget);
  for (int round = 0; round < rounds; ++round) method->Improve(budget);
  return method->Snapshot();
}

double Settle(Method& method, Budget& budget) {
  Method::Round round;
  while (!round.settled) round = method.Improve(budget);
  return round.cost;
}

TEST(MixtureMethod, ReachesTheOptimumOfAStackOfSixParts) {
  const ContinuousSolution solution = MustSolve(StackSpec(6));
  EXPECT_EQ(solution.stop_reason, StopReason::kConverged);
  EXPECT_EQ(solution.method, "mixture");
  EXPECT_NEAR(solution.value, kStackOptimum, 0.005 * kStackOptimum);

  // A new stack gains nothing from a rebuild, nor from its gauge: each only adds its cost.
  for (const Choice& choice : FirstChoices(*solution.policy)) {
    if (choice.action != 1) continue;
    EXPECT_NEAR(choice.value, 40 + choice.inspection + 0.93 * kStackOptimum, 0.5);
  }
}

TEST(MixtureMethod, TwoStepsOfRewardsInLargeFallingUnitsMatchArithmetic) {
  const ContinuousSolution solution =
      MustSolve({.horizon = 2,
                 .variables = {{"wall", "0", "1e7"}},
                 .initial = {{"wall", {"6e6", "3e5"}}},
                 .reward = "100 * wall",
                 .failure = {{.when = "wall < 4e6", .reward = "-2e9"}},
                 .actions = {{"run", "", "", {{"wall", {"wall - 1e6", "4e5"}}}},
                             {"line", "", "-3e8", {{"wall", {"wall", "0"}}}}}});
  const std::vector<Choice> choices = FirstChoices(*solution.policy);
  ASSERT_EQ(choices.size(), 2);
  EXPECT_EQ(choices[0].action, 0);
  EXPECT_NEAR(choices[0].value, 6e8 + 5e8 - 2e9 * NormalCdf(-2), 2e6);
  EXPECT_NEAR(choices[1].value, 6e8 - 3e8 + 6e8, 1e7);
}

TEST(MixtureMethod, AgreesWithTheLatticeOnUnevenNoiseOutcomesAndAnAnnouncedFailure) {
  const ContinuousSpec::NormalByVariable fresh = {{"crack", {"1e-6", "3e-7"}}};
  const ContinuousSpec spec = {
      .discount = 0.85,
      .variables = {{"crack", "-1e-6", "1e-5"}},
      .initial = fresh,
      .failure = {{.when = "crack > 6e-6", .cost = "1e-4", .then = "grind"}},
      .actions = {{"run", "", "", {{"crack", {"crack + 7e-7", "2e-7 + 0.1 * abs(crack)"}}}},
                  {"grind", "2e-5", "", fresh}},
      .inspections = {{"none"},
                      {.name = "dye",
                       .cost = "2e-7",
                       .outcomes = {{"clear", "1"}, {"found", "exp(2e6 * (crack - 4e-6))"}}}}};
  Budget budget({}, {});
  const auto lattice = NewLatticeMethod(MustCompile(spec), {}, budget);
  const double expected = Settle(*lattice, budget);
  const auto policy = AfterRounds(spec, 3, 2);
  EXPECT_NEAR(FirstChoices(*policy).front().value, expected, 0.02 * expected);

  Belief failed = policy->model().InitialBelief();
  failed.failed = true;
  const std::vector<Choice> choices = policy->Query(failed).value();
  ASSERT_EQ(choices.size(), 2);
  for (const Choice& choice : choices) EXPECT_EQ(choice.action, 1);
}

class MixtureUnderRules : public testing::TestWithParam<std::optional<int>> {};

TEST_P(MixtureUnderRules, AgreesWithTheLatticeAndOffersAllThatIsLawfulAndNoMore) {
  const Law law = {.inspect_every = 2, .only_every = 2, .lead_time = 1};
  ContinuousSpec spec = StackSpec(1);
  spec.discount = 0.85;
  spec.horizon = GetParam();
  spec.actions[kRun].next["part0"] = {"part0 + 0.22", "0.1"};
  spec.failure->then = "rebuild";
  spec.rules = law.Spec("rebuild");
  Budget budget({}, {});
  const double expected = Settle(*NewLatticeMethod(MustCompile(spec), {}, budget), budget);
  const auto policy = AfterRounds(spec, 4, 2);
  EXPECT_NEAR(FirstChoices(*policy).front().value, expected, 0.015 * expected);

  Random random(5);
  int failures = 0;
  for (int run = 0; run < 30; ++run) {
    Episode episode(policy->model(), policy->model().InitialBelief(), random);
    std::vector<Done> history;
    while (!episode.ended() && history.size() < 12) {
      const bool failed = episode.belief().failed;
      const std::vector<Choice> choices = policy->Query(episode.belief()).value();
      for (int index = 0; index < 6; ++index) {
        const auto is_it = [&](const Choice& c) { return 2 * c.action + c.inspection == index; };
        ASSERT_EQ(std::ranges::any_of(choices, is_it),
                  law.Permits(history, failed, {index / 2, index % 2 == 1}));
      }
      const Choice first = policy->NewPilot()->Choose(episode.belief());
      ASSERT_EQ(first.action, choices.front().action);
      ASSERT_EQ(first.inspection, choices.front().inspection);
      const Choice taken = mixture::Pick(choices, random);
      history.push_back({taken.action, taken.inspection == 1});
      failures += episode.Step(taken.action, taken.inspection, random).failed ? 1 : 0;
    }
  }
  EXPECT_GT(failures, 0);
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutAHorizon, MixtureUnderRules,
                         testing::Values(std::nullopt, 7));

// Probes drawn in proportion to the visits would all but miss the rare ones.
TEST(MixtureSurvey, ProbesCoverRareBeliefsAndStayWhereAValueWasTooLow) {
  const auto model = MustCompile(StackSpec(1));
  const mixture::Forecaster forecaster(*model);
  const mixture::Calendar calendar(*model);
  const auto policy = AfterRounds(StackSpec(1), 0, 1);
  const auto visit = [](double play, double flattery) {
    return mixture::Visit{.belief = {{{1, 1, {play}, {{{1e-4}}}}}}, .flattery = flattery};
  };
  std::vector<mixture::Visit> visits(2000, visit(0.1, 0));
  visits.insert(visits.end(), 20, visit(0.9, 0));
  mixture::Survey survey(forecaster, calendar);
  Random random(1);
  Budget budget({}, {});
  const auto count_probes = [&](double play, double within) {
    return std::ranges::count_if(survey.probes(), [&](const mixture::Probe& probe) {
      return probe.point.slack < mixture::kRemoteSlack &&
             std::abs(Moments(probe.point.belief.mixture).mean[0] - play) < within;
    });
  };
  for (int round = 1; round <= 12; ++round) {
    std::vector<mixture::Visit> audited = visits;
    if (round == 4) audited.insert(audited.end(), 3, visit(0.555, 1));
    survey.SetVisits(audited);
    survey.Explore(*policy, 0, random, budget);
    survey.RedrawProbes(256, random, budget);
  }
  EXPECT_GE(count_probes(0.9, 0.2), 8);
  EXPECT_EQ(count_probes(0.555, 1e-9), 1);
}

TEST(MixtureMethod, AModelWithoutCostsIsWorthNothing) {
  const ContinuousSolution solution = MustSolve({.discount = 0.5,
                                                 .variables = {{"x", "0", "1"}},
                                                 .initial = {{"x", {"0.5", "0"}}},
                                                 .actions = {{"wait"}}});
  EXPECT_EQ(solution.stop_reason, StopReason::kConverged);
  EXPECT_EQ(solution.value, 0);
}

TEST(MixtureMethod, ThreadsMakeNoDifference) {
  const std::vector<Choice> alone = FirstChoices(*AfterRounds(StackSpec(1), 2, 1));
  const std::vector<Choice> together = FirstChoices(*AfterRounds(StackSpec(1), 2, 3));
  ASSERT_EQ(alone.size(), together.size());
  for (std::size_t i = 0; i < alone.size(); ++i) EXPECT_EQ(alone[i].value, together[i].value);
}

TEST(MixtureMethod, BeforeAnyRoundThePolicyIsTheBestBlindOne) {
  // Rebuilding at every step costs 40 a step, and never rebuilding far more.
  const Choice choice = FirstChoices(*AfterRounds(StackSpec(1), 0, 1)).front();
  EXPECT_EQ(choice.action, 1);
  EXPECT_NEAR(choice.value, 40 / (1 - 0.93), 0.01);
}

TEST(MixtureMethod, TooLittleMemoryStopsTheSolveAndLeavesAPolicy) {
  const ContinuousSolution solution =
      Solve(MustCompile(PipeSpec()), {.method = "mixture", .limits = {.memory_bytes = 3'000'000}},
            {}, {})
          .value();
  EXPECT_EQ(solution.stop_reason, StopReason::kMemoryLimit);
  EXPECT_EQ(FirstChoices(*solution.policy).size(), 6);
}

TEST(MixtureMethod, RefiningKeepsThePolicyAndItsValueTrue) {
  Budget budget({}, {});
  const auto method = NewMixtureMethod(MustCompile(StackSpec(1)), {.gap = 0.01}, budget);
  // A small miss is settled by a closer measurement, and a large one by more backups.
  Settle(*method, budget);
  const std::int64_t backups = method->backups();
  ASSERT_TRUE(method->Refine({.cost = 1.02 * kStackOptimum}, budget));
  EXPECT_NEAR(Settle(*method, budget), kStackOptimum, 0.01 * kStackOptimum);
  EXPECT_EQ(method->backups(), backups);
  ASSERT_TRUE(method->Refine({.cost = 1.2 * kStackOptimum}, budget));
  EXPECT_NEAR(Settle(*method, budget), kStackOptimum, 0.01 * kStackOptimum);
  EXPECT_GT(method->backups(), backups);
}

}  // namespace
}  // namespace fettle
