#include "core/continuous/solve.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/gaussian/normal.h"
#include "tests/core/support/example_specs.h"

namespace fettle {
namespace {

// Never the reason to stop, however slow the build.
constexpr Limits kAmple = {.seconds = 3600};

ContinuousSolution MustSolve(const ContinuousSpec& spec,
                             const SolveOptions& options = {.limits = kAmple}) {
  return Solve(MustCompile(spec), options, {}, {}).value();
}

void ExpectConvergedAt(const ContinuousSolution& solution, double value, double share) {
  EXPECT_EQ(solution.stop_reason, StopReason::kConverged);
  EXPECT_TRUE(solution.value_checked);
  EXPECT_NEAR(solution.value, value, share * std::abs(value));
}

// Wear from 0 by 0.1 a step, with noise and no way to look.
ContinuousSpec BlindSpec(const std::string& sd) {
  const ContinuousSpec::NormalByVariable fresh = {{"wear", {"0", "0"}}};
  return {
      .discount = 0.9,
      .variables = {{"wear", "-0.4", "1.5"}},
      .initial = fresh,
      .failure = {{.when = "wear > 0.95", .cost = "100"}},
      .actions = {{"run", "", "", {{"wear", {"wear + 0.1", sd}}}}, {"replace", "10", "", fresh}}};
}

// With nothing to observe, the best policy replaces at some fixed age.
double BestAgeReplacement(double sd, double failure_cost) {
  double best = 1e300;
  double failures = 0;
  for (int age = 1; age < 30; ++age) {
    failures +=
        std::pow(0.9, age) * failure_cost * NormalCdf((0.1 * age - 0.95) / (sd * std::sqrt(age)));
    best = std::min(best, (failures + 10 * std::pow(0.9, age)) / (1 - std::pow(0.9, age + 1)));
  }
  return best;
}

TEST(Solve, FindsTheBestAgeForReplacement) {
  ExpectConvergedAt(MustSolve(BlindSpec("0.05")), BestAgeReplacement(0.05, 100), 0.005);
}

TEST(Solve, NeedsNoNoise) {
  ExpectConvergedAt(MustSolve(BlindSpec("0")), BestAgeReplacement(1e-9, 100), 0.005);
}

TEST(Solve, WeighsARareAndVeryDearFailure) {
  ContinuousSpec spec = BlindSpec("0.05");
  spec.failure->cost = "1e6";
  ExpectConvergedAt(MustSolve(spec), BestAgeReplacement(0.05, 1e6), 0.01);
}

// Plain episodes would meet no failure, and report a mean a few per cent too low with no error.
TEST(Simulate, CountsAFailureTooRareForItsEpisodesToMeet) {
  ContinuousSpec spec = BlindSpec("0.05");
  spec.failure->cost = "1e6";
  const double expected = BestAgeReplacement(0.05, 1e6);
  const Simulation found = Simulate(*MustSolve(spec).policy, {.episodes = 2000}, {}, {}).value();
  EXPECT_LT(found.standard_error, 0.01 * expected);
  EXPECT_NEAR(found.mean, expected, 3 * found.standard_error);
}

// Each step's chance of failure is a normal tail, and the value is little but the last step's.
TEST(Solve, ChecksAValueThatIsOneRareEvent) {
  ContinuousSpec spec = BlindSpec("0.05");
  spec.horizon = 7;
  spec.actions[1].cost = "1";
  double expected = 0;
  for (int age = 1; age < 7; ++age)
    expected += std::pow(0.9, age) * 100 * NormalCdf((0.1 * age - 0.95) / (0.05 * std::sqrt(age)));
  const ContinuousSolution solution = MustSolve(spec);
  ExpectConvergedAt(solution, expected, 0.015);
  EXPECT_NEAR(solution.check.value().mean, expected, 3 * solution.check.value().standard_error);
}

// Renewal theory: the asset fails at its first step past the limit, and is new one step later.
TEST(Solve, ChargesAnAnnouncedFailureOnceAndForcesItsAction) {
  ContinuousSpec spec = BlindSpec("0.02");
  spec.failure = {.when = "wear > 0.95", .cost = "0.1", .then = "replace"};
  double at_failure = 0;
  for (int age = 1; age < 30; ++age) {
    const auto failed_by = [](double steps) {
      return NormalCdf((0.1 * steps - 0.95) / (0.02 * std::sqrt(steps)));
    };
    at_failure += std::pow(0.9, age) * (failed_by(age) - failed_by(age - 1));
  }
  const ContinuousSolution solution = MustSolve(spec);
  ExpectConvergedAt(solution, 10.1 * at_failure / (1 - 0.9 * at_failure), 0.005);
  const auto choices =
      solution.policy->Query({.mixture = {{1, 1, {1}}}, .step = 9, .failed = true}).value();
  ASSERT_EQ(choices.size(), 1);
  EXPECT_EQ(choices[0].action, 1);
  EXPECT_NEAR(choices[0].value, 10.1 + 0.9 * solution.value, 0.05);
}

// Paying to look, and then betting on the sign of x, earns E|x| times the gauge's correlation.
TEST(Solve, ValuesInformationInRewardsOverAFiniteHorizon) {
  const ContinuousSolution solution = MustSolve(
      {.horizon = 2,
       .variables = {{"x", "-5", "5"}},
       .initial = {{"x", {"0", "1"}}},
       .actions = {{.name = "up", .reward = "x"}, {.name = "down", .reward = "-x"}},
       .inspections = {{"none"}, {.name = "look", .reward = "-0.1", .reads = "x", .sd = "0.75"}}});
  ExpectConvergedAt(solution, 2 * NormalDensity(0) * 0.8 - 0.1, 0.015);
  Belief belief = {{{1, 1, {-2}, {{{0.25}}}}}, 1};
  const std::vector<Choice> last = solution.policy->Query(belief).value();
  ASSERT_EQ(last.size(), 4);
  EXPECT_EQ(last[0].action, 1);
  for (int i = 0; i < 4; ++i)
    EXPECT_NEAR(last[i].value, (std::array{2.0, 1.9, -2.0, -2.1}[i]), 1e-3);
  belief.step = 2;
  EXPECT_FALSE(solution.policy->Query(belief).ok());
}

TEST(Solve, ItsValueIsWhatPlainSimulationFinds) {
  ContinuousSpec spec = BridgeSpec();
  spec.discount = 0.85;
  spec.failure->cost = "200";  // Any dearer, and the episodes would be guided.
  const ContinuousSolution solution = MustSolve(spec);
  const Simulation simulated = Simulate(*solution.policy, {.episodes = 3000}, {}, {}).value();
  ExpectConvergedAt(solution, simulated.mean, 3 * simulated.standard_error / simulated.mean);
}

TEST(Solve, ReachesTheKnownOptimaOfTheExamples) {
  ExpectConvergedAt(MustSolve(LaserSpec()), 2.225, 0.01);
  ExpectConvergedAt(MustSolve(PipeSpec()), 49.5, 0.01);
  ExpectConvergedAt(MustSolve(StackSpec(6)), 41.66, 0.01);
}

TEST(Solve, GivesOnePolicyForASeedOnAnyNumberOfThreads) {
  WorkerPool pool({.threads = 4});
  const auto solve = [&](int threads) {
    return MustSolve(StackSpec(1),
                     {.seed = 7, .limits = {kAmple.seconds, kUnlimitedBytes, threads, &pool}});
  };
  const ContinuousSolution one = solve(1);
  const ContinuousSolution four = solve(4);
  EXPECT_EQ(one.check.value().mean, four.check.value().mean);
  for (double play = 0; play < 1; play += 0.05) {
    const Belief belief = {{{1, 1, {play}, {{{0.01}}}}}};
    EXPECT_EQ(one.policy->Query(belief)->front().value, four.policy->Query(belief)->front().value);
  }
}

TEST(Solve, LooksPastARangeThatIsTooNarrowAndSaysSo) {
  ContinuousSpec spec = BlindSpec("0.05");
  spec.variables[0].max = "0.6";
  const ContinuousSolution solution = MustSolve(spec);
  ExpectConvergedAt(solution, BestAgeReplacement(0.05, 100), 0.01);
  EXPECT_THAT(solution.warnings, testing::ElementsAre(testing::HasSubstr("outside the range")));
}

TEST(Solve, ATightTimeLimitGivesAnUncheckedPolicy) {
  const ContinuousSolution solution = MustSolve(PipeSpec(), {.limits = {.seconds = 1e-9}});
  EXPECT_EQ(solution.stop_reason, StopReason::kTimeLimit);
  EXPECT_FALSE(solution.value_checked);
  EXPECT_TRUE(solution.policy->Query(solution.policy->model().InitialBelief()).ok());
}

TEST(Solve, KeepsToItsMemoryLimit) {
  ContinuousSpec spec = PipeSpec();
  spec.discount = 0.9;
  const ContinuousSolution solution = MustSolve(spec, {.limits = {kAmple.seconds, 700'000}});
  EXPECT_EQ(solution.stop_reason, StopReason::kMemoryLimit);
  EXPECT_LE(solution.policy->bytes(), 700'000);
}

TEST(Solve, CancellingGivesTheBestPolicySoFar) {
  std::stop_source stop;
  double latest = 0;
  const auto watch = [&](const Progress& progress) {
    latest = progress.value;
    if (progress.round == 3) stop.request_stop();
  };
  const ContinuousSolution solution =
      Solve(MustCompile(BridgeSpec()), {.limits = kAmple}, stop.get_token(), watch).value();
  EXPECT_EQ(solution.stop_reason, StopReason::kCancelled);
  EXPECT_FALSE(solution.value_checked);
  EXPECT_NEAR(solution.value, latest, 0.01 * latest);
}

double AnySize(Random& random) { return std::pow(10, std::pow(random.Normal(), 3) * 10); }

TEST(Solve, ItsPolicyValuesOrRefusesAnyBeliefAtAll) {
  const auto model = MustCompile(LaserSpec());
  for (const char* method : {"lattice", "mixture"}) {
    std::stop_source stop;
    const auto policy =
        Solve(model, {.method = method}, stop.get_token(), [&](const Progress& /*progress*/) {
          stop.request_stop();
        })->policy;
    Random random(1);
    int valued = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      const Vector sd = {random.Below(2) * AnySize(random), AnySize(random)};
      const double both = std::clamp(random.Normal(), -1.0, 1.0) * sd[0] * sd[1];
      const Gaussian gaussian = {
          2,
          1,
          {random.Normal() * AnySize(random), random.Normal() * AnySize(random)},
          {{{sd[0] * sd[0], both}, {both, sd[1] * sd[1]}}}};
      Belief belief = {{gaussian}, random.Below(2), random.Below(4) == 0};
      if (!AdmitBelief(*model, belief).ok()) continue;
      const auto choices = policy->Query(belief);
      if (choices.ok()) valued += std::isfinite(choices->front().value) ? 1 : 0;
    }
    EXPECT_GT(valued, 1500) << method;
  }
}

TEST(Solve, RefusesAnUnknownMethod) {
  EXPECT_THAT(ValidateSolve(*MustCompile(BridgeSpec()), {.method = "latice"}).ToString(),
              testing::HasSubstr("did you mean 'lattice'"));
}

}  // namespace
}  // namespace fettle
