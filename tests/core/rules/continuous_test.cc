#include <gtest/gtest.h>

#include <cmath>

#include "core/base/tally.h"
#include "core/continuous/episode.h"
#include "core/continuous/solve.h"
#include "tests/core/rules/lawful.h"
#include "tests/core/support/example_specs.h"

namespace fettle {
namespace {

// A wall that loses 1 in each step, with noise, and fails past 10.
ContinuousSpec WallSpec(const std::string& noise) {
  return {.discount = 0.9,
          .variables = {{"loss", "-1", "13"}},
          .initial = {{"loss", {"0", "0"}}},
          .failure = {{.when = "loss > 10", .cost = "9", .then = "renew"}},
          .actions = {{.name = "run", .next = {{"loss", {"loss + 1", noise}}}},
                      {.name = "renew", .cost = "1", .next = {{"loss", {"0", "0"}}}}},
          .inspections = {{.name = "none"},
                          {.name = "look", .cost = "0.02", .reads = "loss", .sd = "0.2"}}};
}

ContinuousSolution Solved(const ContinuousSpec& spec) {
  const ContinuousSolution solution = Solve(MustCompile(spec), {.limits = {}}, {}, nullptr).value();
  EXPECT_EQ(solution.stop_reason, StopReason::kConverged);
  EXPECT_TRUE(solution.value_checked);
  return solution;
}

// With little noise the wall lasts nine steps for sure, and ten by even chance.
TEST(ContinuousRules, ASureLifeGivesTheValuesOfArithmetic) {
  const auto every = [](int steps) {
    return std::pow(0.9, steps - 1) / (1 - std::pow(0.9, steps));
  };
  const std::vector<std::pair<Law, double>> cases = {
      {{.lead_time = 3}, every(10)},
      {{.only_every = 4}, 0.9 * every(8)},
      {{.only_every = 3, .lead_time = 2}, 0.9 * every(9)},
      {{.inspect_every = 3}, every(10) + 0.02 * every(3)},
      {{.inspect_every = 5, .renewal_restarts = true}, every(10) * (1 + 0.02 / std::pow(0.9, 5))}};
  for (const auto& [law, value] : cases) {
    ContinuousSpec spec = WallSpec("0.05");
    spec.inspections[1].sd = "20";
    spec.rules = law.Spec("renew");
    EXPECT_NEAR(Solved(spec).value, value, 0.005 * value);
  }
}

TEST(ContinuousRules, TheServedPolicyKeepsAllOfThemAndAchievesItsValue) {
  const Law law = {.inspect_every = 4, .only_every = 2, .lead_time = 2};
  ContinuousSpec spec = WallSpec("0.4");
  spec.rules = law.Spec("renew");
  const ContinuousSolution solution = Solved(spec);
  const Simulation simulation = Simulate(*solution.policy, {.episodes = 500}, {}, nullptr).value();
  EXPECT_NEAR(simulation.mean, solution.value, 4 * simulation.standard_error);

  Random random(5, 0);
  const ContinuousModel& model = solution.policy->model();
  Episode episode(model, model.InitialBelief(), random);
  std::vector<Done> history;
  while (history.size() < 300) {
    const std::vector<Choice> choices = solution.policy->Query(episode.belief()).value();
    for (const Choice& choice : choices)
      ASSERT_TRUE(
          law.Permits(history, episode.belief().failed, {choice.action, choice.inspection == 1}));
    // Now and then the worst choice, so that failures happen too.
    const Choice taken = history.size() % 100 < 70 ? choices.front() : choices.back();
    history.push_back({taken.action, taken.inspection == 1});
    episode.Step(taken.action, taken.inspection, random);
  }
}

TEST(ContinuousRules, TheCapHoldsByTheNormalsOwnTailAndBeatsTheBestAge) {
  constexpr double kCap = 1e-3;
  ContinuousSpec spec = WallSpec("0.6");
  spec.failure->cost = "0.5";
  const double free = Solved(spec).value;
  spec.rules.max_failure_chance = "0.001";
  const ContinuousSolution solution = Solved(spec);
  const auto risk = [](double mean, double variance) {
    return std::erfc((10 - mean) / std::sqrt(2 * variance)) / 2;
  };
  for (double mean = 4; mean < 9; mean += 0.25) {
    const Gaussian loss = {.size = 1, .mean = {mean}, .covariance = {{{0.09}}}};
    const auto choices = solution.policy->Query({{loss}, 3}).value();
    EXPECT_EQ(std::ranges::count(choices, kRun, &Choice::action),
              risk(mean + 1, 0.09 + 0.36) <= kCap ? 2 : 0)
        << mean;
  }

  // A query's value holds away from the start too.
  const ContinuousModel& model = solution.policy->model();
  const auto pilot = solution.policy->NewPilot();
  const Belief worn = {{{.size = 1, .mean = {5}, .covariance = {{{1}}}}}, 5};
  Random random(2, 0);
  Tally later;
  while (later.count() < 400) {
    Episode episode(model, worn, random);
    double cost = 0;
    for (int step = 0; step < 60; ++step) {
      const Choice choice = pilot->Choose(episode.belief());
      cost += std::pow(0.9, step) *
              (model.RunningCost(episode.state(), choice.action, choice.inspection) +
               model.FailureCost(episode.state()));
      episode.Step(choice.action, choice.inspection, random);
    }
    later.Add(cost);
  }
  EXPECT_NEAR(pilot->Choose(worn).value, later.mean(), 0.03 * later.mean());

  int age = 1;
  while (risk(age + 1, 0.36 * (age + 1)) <= kCap) ++age;
  EXPECT_GT(solution.value, 1.1 * free);
  EXPECT_LT(solution.value, 0.8 * std::pow(0.9, age) / (1 - std::pow(0.9, age + 1)));
  const Simulation simulation = Simulate(*solution.policy, {.episodes = 500}, {}, nullptr).value();
  EXPECT_NEAR(simulation.mean, solution.value,
              4 * simulation.standard_error + 0.005 * solution.value);
}

}  // namespace
}  // namespace fettle
