#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>

#include "core/base/random.h"
#include "core/discrete/compile.h"
#include "core/discrete/filter.h"
#include "core/discrete/simulate.h"
#include "core/discrete/solver/solve.h"
#include "core/rules/schedule.h"
#include "tests/core/rules/lawful.h"

namespace fettle {
namespace {

using ::testing::HasSubstr;
using Mass = std::array<double, 3>;  // Of good, worn and broken.

// A part that wears and then breaks, which announces itself.
struct Part {
  double wear = 0.25;
  double breaks = 0.3;
  double misread = 0.1;
  double look_cost = 0.1;
  double failure_cost = 6;
  double discount = 0.9;
  std::optional<int> horizon;
  Law law;
  std::optional<double> cap;

  DiscreteSpec Spec() const {
    const DiscreteSpec::Row fresh = {{"good", "1"}};
    DiscreteSpec spec = {.parameters = {{"w", wear},
                                        {"b", breaks},
                                        {"m", misread},
                                        {"i", look_cost},
                                        {"f", failure_cost},
                                        {"cap", cap.value_or(0)}},
                         .discount = discount,
                         .horizon = horizon,
                         .ratings = {{"good"}, {"worn"}, {"broken"}},
                         .initial = fresh,
                         .failure = {{.when = {"broken"}, .cost = "f", .then = "renew"}},
                         .actions = {{.name = "run",
                                      .to = {{"good", {{"good", "1 - w"}, {"worn", "w"}}},
                                             {"worn", {{"worn", "1 - b"}, {"broken", "b"}}}}},
                                     {.name = "renew",
                                      .cost = "1",
                                      .to = {{"good", fresh}, {"worn", fresh}, {"broken", fresh}}}},
                         .inspections = {{.name = "none"},
                                         {.name = "look",
                                          .cost = "i",
                                          .shows = {{"good", {{"a", "1 - m"}, {"b", "m"}}},
                                                    {"worn", {{"a", "m"}, {"b", "1 - m"}}},
                                                    {"broken", {{"b", "1"}}}}}},
                         .rules = law.Spec("renew")};
    if (cap) spec.rules.max_failure_chance = "cap";
    return spec;
  }

  // The least expected cost by trying every lawful history, weighed by the mass.
  double Optimum(const Mass& mass, std::vector<Done>& history) const {
    const double total = mass[0] + mass[1] + mass[2];
    if (total == 0 || history.size() == horizon) return 0;
    const bool over_cap = cap && mass[1] * breaks > *cap * total;
    const bool can_renew = law.Permits(history, mass[2] > 0, {kRenew, true});
    double best = INFINITY;
    for (const int action : {kRun, kRenew, kOrder}) {
      for (const bool looks : {false, true}) {
        if (!law.Permits(history, mass[2] > 0, {action, looks})) continue;
        if (over_cap && can_renew && action != kRenew) continue;
        const Mass next = action == kRenew
                              ? Mass{total, 0, 0}
                              : Mass{mass[0] * (1 - wear), mass[0] * wear + mass[1] * (1 - breaks),
                                     mass[1] * breaks};
        const double error = looks ? misread : 0.5;
        history.push_back({action, looks});
        const double seems_good = Optimum({next[0] * (1 - error), next[1] * error, 0}, history);
        const double seems_worn =
            looks ? Optimum({next[0] * error, next[1] * (1 - error), 0}, history) : seems_good;
        const double later = seems_good + seems_worn + Optimum({0, 0, next[2]}, history);
        history.pop_back();
        best = std::min(best, mass[2] * failure_cost + (action == kRenew ? total : 0) +
                                  (looks ? total * look_cost : 0) + discount * later);
      }
    }
    return best;
  }

  double Optimum() const {
    std::vector<Done> history;
    return Optimum({1, 0, 0}, history);
  }

  DiscreteSolution Solved() const {
    return Solve(CompileModel(Spec(), kUnlimitedBytes).value(), {.gap = cap ? 1e-3 : 1e-5}, {},
                 nullptr)
        .value();
  }
};

Law DrawLaw(Random& random) {
  return {random.Below(5), random.Below(2) == 1, 1 + random.Below(3), random.Below(3)};
}

TEST(DiscreteRules, TheBoundsHoldTheOptimumOverAllLawfulHistories) {
  Random random(7, 0);
  for (int trial = 0; trial < 40; ++trial) {
    const Part part = {.wear = 0.1 + 0.4 * random.Uniform(),
                       .misread = 0.3 * random.Uniform(),
                       .look_cost = 0.2 * random.Uniform(),
                       .horizon = 6,
                       .law = DrawLaw(random)};
    const DiscreteSolution solution = part.Solved();
    const double optimum = part.Optimum();
    EXPECT_LE(solution.lower, optimum + 1e-9) << trial;
    EXPECT_GE(solution.upper, optimum - 1e-9) << trial;
    EXPECT_NEAR(solution.value, optimum, 2e-5 * optimum) << trial;
  }
}

TEST(DiscreteRules, EveryOptionOfAnEndlessPolicyIsLawfulAndItAchievesItsValue) {
  Random random(8, 0);
  for (int trial = 0; trial < 6; ++trial) {
    const Part part = {.law = DrawLaw(random)};
    const DiscreteSolution solution = part.Solved();
    const DiscreteModel& model = solution.policy->model();
    const Simulation simulation =
        Simulate(*solution.policy, {.episodes = 2000}, {}, nullptr).value();
    EXPECT_NEAR(simulation.mean, solution.value, 4 * simulation.standard_error + 1e-3) << trial;

    DiscreteBelief belief = {model.start};
    std::vector<Done> history;
    while (history.size() < 60) {
      const bool failed = model.FailedIn(belief.chances[0].index);
      const auto options = solution.policy->Query(belief).value().options;
      int lawful = 0;
      for (int choice = 0; choice < 6; ++choice)
        lawful +=
            static_cast<int>(part.law.Permits(history, failed, {choice / 2, choice % 2 == 1}));
      ASSERT_EQ(options.size(), lawful);
      const auto taken = options[random.Below(lawful)];
      ASSERT_TRUE(part.law.Permits(history, failed, {taken.action, taken.inspection == 1}));
      history.push_back({taken.action, taken.inspection == 1});
      const int state = DrawIndex(Predict(model, belief.chances, taken.action), random);
      const int result = DrawIndex(model.inspections[taken.inspection].shows[state], random);
      belief = UpdateBelief(model, belief, taken.action,
                            {taken.inspection, result, model.ObservedIn(state)})
                   ->belief;
    }
  }
}

TEST(DiscreteRules, UnderACapThePolicyIsNearTheBestThatKeepsIt) {
  for (const double cap : {0.02, 0.05, 0.1}) {
    const Part part = {.wear = 0.15, .failure_cost = 1.5, .horizon = 7, .cap = cap};
    const DiscreteSolution solution = part.Solved();
    const double optimum = part.Optimum();
    ASSERT_TRUE(solution.value_checked);
    EXPECT_LE(solution.lower, optimum);
    EXPECT_EQ(solution.upper, INFINITY);
    EXPECT_THAT(solution.warnings, ::testing::IsEmpty());
    EXPECT_GE(solution.value, 0.985 * optimum) << cap;
    EXPECT_LE(solution.value, 1.02 * optimum) << cap;
  }
}

TEST(DiscreteRules, WhereNoActionMeetsTheCapTheSolveSaysSo) {
  const Part part = {.law = {.only_every = 4}, .cap = 0.01};
  EXPECT_THAT(part.Solved().warnings, ::testing::ElementsAre(HasSubstr("no action meets the cap")));
}

TEST(Schedule, NumbersEachStandingOnce) {
  const Part part = {.law = {.inspect_every = 3, .only_every = 4, .lead_time = 2}};
  const auto model = CompileModel(part.Spec(), kUnlimitedBytes).value();
  const Schedule schedule(model->rules, std::nullopt);
  ASSERT_EQ(schedule.size(), 3 * 4 * (1 + 3));
  for (int node = 0; node < schedule.size(); ++node) {
    const Standing standing = schedule.StandingOf(node);
    EXPECT_EQ(schedule.NodeOf(standing.step + 8, standing.counters), node);
  }
  EXPECT_EQ(schedule.NodeOf(1, {.since_inspection = 50}),
            schedule.NodeOf(1, {.since_inspection = 2}));
}

TEST(Rules, AFaultIsRefusedByItsPath) {
  const std::vector<std::pair<RulesSpec, const char*>> cases = {
      {{.inspect = {{"0"}}}, "rules.inspect.at_least_every: must be a whole number"},
      {{.inspect = {{"2.5"}}}, "not 2.5"},
      {{.inspect = {{"3", {"none"}}}}, "rules.inspect.with: 'none' sees nothing"},
      {{.inspect = {{"3", {}, {"run"}}}}, "so no inspection would ever fall due"},
      {{.only_every = {{"renw", "2"}}}, "did you mean 'renew'"},
      {{.only_every = {{"run", "2"}}}, "rules.only_every.run: is the idle action"},
      {{.lead_time = {{"renew", "-1"}}}, "rules.lead_time.renew: must be a whole number"},
      {{.inspect = {{"100"}}, .only_every = {{"renew", "100"}}}, "past the limit of 5000"},
      {{.max_failure_chance = "5"}, "rules.max_failure_chance: must be at least"}};
  for (const auto& [rules, message] : cases) {
    DiscreteSpec spec = Part().Spec();
    spec.rules = rules;
    EXPECT_THAT(std::string(CompileModel(spec, kUnlimitedBytes).status().message()),
                HasSubstr(message));
  }
}

}  // namespace
}  // namespace fettle
