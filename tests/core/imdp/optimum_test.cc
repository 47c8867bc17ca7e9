// On small random models, for every pairing of min and max, in every state: the bounds hold the
// optimum that brute force finds, and meet; the strategy achieves its value against every reply of
// nature; and nature's reported reply holds it to that value.

#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "core/imdp/solve.h"
#include "tests/core/imdp/brute_force.h"

namespace fettle {
namespace {

using Form = Property::Form;

struct Family {
  std::string name;
  Form form;
  TinyOptions options;
  double discount = 1;
  std::optional<int> steps;
  bool may_be_undefined = false;
};

constexpr int kModelsPerFamily = 60;

// A discounted model is solved by another method once it has many transitions a state. So half of
// the models get one more state, which has many and is never entered.
TableSpec Padded(TableSpec table) {
  constexpr int kChoices = 30;
  const auto pad = [](auto& list, auto value) { list.insert(list.end(), kChoices, value); };
  pad(table.successors, static_cast<StateIndex>(table.choice_counts.size()));
  table.choice_counts.push_back(kChoices);
  pad(table.successor_counts, 1);
  pad(table.lower, 1.0);
  pad(table.upper, 1.0);
  pad(table.rewards[0].choices, 0.0);
  pad(table.rewards[0].transitions, 0.0);
  return table;
}

// For the rounding of brute force itself.
double Slack(double value) { return std::isinf(value) ? 0 : 2e-8 * std::abs(value) + 1e-13; }

void ExpectBoundsHoldAndMeet(const IntervalPolicy& policy, const Values& optimum) {
  const double start = std::isinf(optimum[0]) ? 0 : std::abs(optimum[0]);
  for (StateIndex state = 0; state < optimum.size(); ++state) {
    const Advice advice = policy.Advise(state, 0);
    EXPECT_LE(advice.lower, optimum[state] + Slack(optimum[state])) << state;
    EXPECT_GE(advice.upper, optimum[state] - Slack(optimum[state])) << state;
    if (advice.lower == advice.upper) continue;
    EXPECT_LE(advice.upper - advice.lower,
              1.1e-6 * std::max({start, std::abs(optimum[state]), 1.0}))
        << state;
  }
}

std::vector<std::vector<RowIndex>> StrategyOf(const IntervalPolicy& policy,
                                              const TableSpec& table) {
  std::vector<std::vector<RowIndex>> rows(policy.objective().horizon.value_or(1));
  for (int step = 0; step < rows.size(); ++step) {
    for (StateIndex state = 0; state < table.choice_counts.size(); ++state) {
      rows[step].push_back(policy.Advise(state, step).row);
    }
  }
  return rows;
}

void ExpectStrategyAchievesItsValue(const IntervalPolicy& policy, const TableSpec& table,
                                    const TinyQuestion& question) {
  const Values achieved = BruteValueOfStrategy(table, question, StrategyOf(policy, table));
  const double sign = question.planner == Direction::kMax ? 1 : -1;
  for (StateIndex state = 0; state < achieved.size(); ++state) {
    EXPECT_GE(sign * achieved[state] + Slack(achieved[state]), sign * policy.Advise(state, 0).value)
        << state;
  }
}

void ExpectReplyRealisesTheValue(const IntervalPolicy& policy, const TableSpec& table,
                                 const TinyQuestion& question, const Values& optimum) {
  std::vector<std::vector<double>> chances(optimum.size());
  for (StateIndex state = 0; state < optimum.size(); ++state) {
    for (const Hop& move : policy.NaturesReply(state, 0)) chances[state].push_back(move.chance);
  }
  const Values realised = ValueOfChain(table, question, StrategyOf(policy, table)[0], chances);
  if (std::isinf(optimum[0])) return;
  EXPECT_NEAR(realised[0], optimum[0], 1e-5 * std::max(1.0, std::abs(optimum[0])));
}

class OptimumTest : public testing::TestWithParam<Family> {};

TEST_P(OptimumTest, AgreesWithBruteForce) {
  const Family& family = GetParam();
  int solved = 0;
  for (int seed = 0; seed < kModelsPerFamily && !HasFailure(); ++seed) {
    Random random(seed);
    const TableSpec table = RandomTinyTable(family.options, random);
    const auto model = std::make_shared<const IntervalModel>(
        Compile({.discount = family.discount, .table = seed % 2 == 0 ? table : Padded(table)})
            .value());
    for (const int pairing : {0, 1, 2, 3}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", pairing " << pairing);
      const TinyQuestion question = {family.form, static_cast<Direction>(pairing / 2),
                                     static_cast<Direction>(pairing % 2), family.discount,
                                     family.steps};
      const auto solution = Solve(model, {.property = question.AsProperty()}, {}, nullptr);
      if (family.may_be_undefined && absl::IsInvalidArgument(solution.status())) continue;
      ASSERT_TRUE(solution.ok()) << solution.status();
      ++solved;
      const Values optimum = BruteOptimum(table, question);
      // A total of exactly 0 from amounts of both signs can be met only to within their rounding.
      if (std::abs(optimum[0]) > 1e-3 ||
          family.options.least_reward * family.options.most_reward >= 0) {
        EXPECT_EQ(solution->stop_reason, StopReason::kConverged);
      }
      ExpectBoundsHoldAndMeet(*solution->policy, optimum);
      ExpectStrategyAchievesItsValue(*solution->policy, table, question);
      if (!family.steps) ExpectReplyRealisesTheValue(*solution->policy, table, question, optimum);
    }
  }
  EXPECT_GE(solved, kModelsPerFamily / 4);
}

constexpr TinyOptions kSlow = {.leak = 1e-6};
constexpr TinyOptions kNegative = {.least_reward = -3, .most_reward = 0};
constexpr TinyOptions kMixed = {.least_reward = -2, .most_reward = 3};

INSTANTIATE_TEST_SUITE_P(Families, OptimumTest,
                         testing::ValuesIn(std::vector<Family>{
                             {"Until", Form::kUntil},
                             {"UntilWithSlowLeaks", Form::kUntil, kSlow},
                             {"BoundedUntil", Form::kUntil, {}, 1, 5},
                             {"LongBoundedUntil", Form::kUntil, {}, 1, 90},
                             {"RewardToGoal", Form::kRewardToGoal},
                             {"RewardToGoalWithSlowLeaks", Form::kRewardToGoal, kSlow},
                             {"NegativeRewardToGoal", Form::kRewardToGoal, kNegative, 1, {}, true},
                             {"MixedRewardToGoal", Form::kRewardToGoal, kMixed, 1, {}, true},
                             {"DiscountedRewardToGoal", Form::kRewardToGoal, kMixed, 0.9},
                             {"Total", Form::kCumulative},
                             {"TotalWithSlowLeaks", Form::kCumulative, kSlow},
                             {"NegativeTotal", Form::kCumulative, kNegative},
                             {"MixedTotal", Form::kCumulative, kMixed, 1, {}, true},
                             {"BoundedTotal", Form::kCumulative, kMixed, 0.9, 6},
                             {"Discounted", Form::kCumulative, kMixed, 0.95},
                             {"BarelyDiscounted", Form::kCumulative, kMixed, 0.99999}}),
                         [](const auto& family) { return family.param.name; });

}  // namespace
}  // namespace fettle
