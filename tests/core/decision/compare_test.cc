#include "core/decision/compare.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/decision/meter.h"
#include "core/decision/tune.h"
#include "tests/core/decision/support.h"

namespace fettle::decision {
namespace {

using testing::FailsWith;
using testing::IsRefused;

Comparison Compared(const Process& process, const CompareOptions& options) {
  return ValueOf(Compare(process, nullptr, options, {}, {}));
}

const Comparison::Row& RowOf(const Comparison& comparison, Kind kind) {
  return *std::ranges::find(comparison.rows, kind, &Comparison::Row::kind);
}

// Renewal-reward arithmetic for the announced `PumpSpec`. An age or a period of 0 is none.
double PumpCost(int age_limit, int first, int period) {
  double good = 1;
  double worn = 0;
  double cost = 0;
  double discount = 0;
  double weight = 1;
  for (int age = 0; age < 300; ++age, weight *= 0.9) {
    const bool due = age == age_limit && age > 0;
    const bool seen = period > 0 && age >= first && (age - first) % period == 0;
    const double good_ends = good * (due ? 1 : seen ? 0.05 : 0);
    const double worn_ends = worn * (due ? 1 : seen ? 0.8 : 0);
    cost += weight * (0.5 * worn + 8 * (good_ends + worn_ends));
    discount += weight * 0.9 * (good_ends + worn_ends);
    good -= good_ends;
    worn -= worn_ends;
    if (period > 0 && age + 1 >= first && (age + 1 - first) % period == 0)
      cost += weight * 0.4 * (good + worn);
    cost += weight * 0.9 * kToBroken * worn * (60 + 8);
    discount += weight * 0.81 * kToBroken * worn;
    worn = worn * (1 - kToBroken) + good * kToWorn;
    good *= 1 - kToWorn;
  }
  return cost / (1 - discount);
}

void ExpectCost(const Comparison::Row& row, double truth) {
  const Spend& cost = row.cost;
  EXPECT_NEAR(cost.total.mean, truth, 4 * cost.total.standard_error + 1e-3 * truth);
  EXPECT_NEAR(cost.inspection.mean + cost.action.mean + cost.failure.mean + cost.running.mean,
              cost.total.mean, 1e-9);
}

TEST(Compare, TunesAndMeasuresAsRenewalArithmeticDoes) {
  const DiscreteCase pump(PumpSpec(true));
  const Comparison comparison = Compared(
      *pump.process,
      {.own_rule = {{.age = 8, .first = 3, .period = 2, .result = "loud"}}, .episodes = 8'000});
  ExpectCost(RowOf(comparison, Kind::kPolicy), pump.solution.value);
  ExpectCost(RowOf(comparison, Kind::kRunToFailure), PumpCost(0, 0, 0));
  ExpectCost(RowOf(comparison, Kind::kOwnRule), PumpCost(8, 3, 2));

  double best_age = PumpCost(0, 0, 0);
  double best_periodic = best_age;
  for (int age = 1; age <= 25; ++age) {
    best_age = std::min(best_age, PumpCost(age, 0, 0));
    for (int period = 1; period <= 8; ++period)
      best_periodic = std::min(best_periodic, PumpCost(0, age, period));
  }
  const Comparison::Row& aged = RowOf(comparison, Kind::kFixedAge);
  EXPECT_LT(PumpCost(aged.rule->age.value_or(0), 0, 0), 1.005 * best_age);
  ExpectCost(aged, PumpCost(aged.rule->age.value_or(0), 0, 0));
  const RuleSpec& periodic = *RowOf(comparison, Kind::kPeriodic).rule;
  EXPECT_EQ(periodic.result, "loud");
  EXPECT_LT(PumpCost(0, *periodic.first, *periodic.period), 1.005 * best_periodic);
}

TEST(Compare, OnTheLasersThePolicyBeatsAFairPeriodicRule) {
  const ContinuousCase laser(LaserSpec());
  const Comparison comparison = Compared(*laser.process, {});
  const Comparison::Row& periodic = RowOf(comparison, Kind::kPeriodic);
  EXPECT_LE(periodic.cost.total.mean, 2.48);
  EXPECT_LE(RowOf(comparison, Kind::kPolicy).cost.total.mean, 0.92 * periodic.cost.total.mean);
  EXPECT_GE(periodic.saving->mean, 0.08);
}

TEST(Compare, FollowsWearThatFallsAndStatesAHiddenFailure) {
  ContinuousSpec spec = WearSpec("x - 0.11", "0");
  spec.failure->when = "x < -1";
  spec.actions[0].next["x"].sd = "0.001";
  const ContinuousCase wear(spec);
  const Comparison comparison = Compared(*wear.process, {.episodes = 512});
  // It fails at age 10, all but surely.
  const auto cycle = [](double cost, int age) {
    return cost * std::pow(0.9, age) / (1 - std::pow(0.9, age + 1));
  };
  ExpectCost(RowOf(comparison, Kind::kRunToFailure), cycle(22, 10));
  ExpectCost(RowOf(comparison, Kind::kFixedAge), cycle(2, 9));
  EXPECT_TRUE(RowOf(comparison, Kind::kPeriodic).rule->falling);
  ExpectCost(RowOf(comparison, Kind::kPeriodic), cycle(2 + 0.05 / 0.9, 9));
}

TEST(Compare, TunesARepairThatDoesNotRenewAsWellAsBruteForce) {
  ContinuousSpec spec = WearSpec("x + 0.06", "0.06");
  spec.actions.push_back({"patch", "0.6", "", {{"x", {"0.4 * x", "0.03"}}}});
  const ContinuousCase wear(spec, false);
  const Process& process = *wear.process;
  Budget budget({}, {});
  const Lives lives(process, Never);
  const std::array scales = {FindWearScale(process, process.outline().probes[0], lives, Never)};
  const std::array actions = {1, 2};
  Tuner tuner(process, actions, scales, lives, 1, budget);
  const Meter meter(process.outline(), 0, Meter::kWidest);
  const auto cost_of = [&](const Rule& rule) {
    double sum = 0;
    for (const Batch& batch : meter.RunMany({&process, rule}, 9, 0, 250, budget))
      sum += batch.costs.total();
    return sum;
  };
  double best_age = HUGE_VAL;
  double best_periodic = HUGE_VAL;
  for (int age = 5; age <= 13; age += 2) {
    best_age = std::min(best_age, cost_of({.action = 2, .age = age}));
    for (const int period : {2, 3, 4}) {
      for (const double threshold : {0.5, 0.6, 0.7}) {
        const Rule::Watch watch = {scales.data(), age, period, threshold};
        best_periodic = std::min(best_periodic, cost_of({.action = 2, .watch = watch}));
      }
    }
  }
  EXPECT_LT(cost_of(tuner.FixedAge()), 1.02 * best_age);
  EXPECT_LT(cost_of(tuner.Periodic()), 1.02 * best_periodic);
}

TEST(Compare, CountsAFailureThatIsTooRareToBeMet) {
  ContinuousSpec spec = WearSpec("x + 0.05", "0.05");
  spec.failure = {.when = "x > 1", .cost = "1e6", .then = "renew"};
  const ContinuousCase wear(spec, false);
  Budget budget({}, {});
  const Strategy at_seven = {wear.process.get(), Rule{.action = 1, .age = 7}};
  const Batch batch = Meter(wear.process->outline(), 0, 1).RunMany(at_seven, 0, 0, 1, budget)[0];
  const double chance = 0.5 * std::erfc((1 - 0.35) / (0.05 * std::sqrt(7 * 2)));
  const double truth = 1e6 * chance * std::pow(0.9, 7) / (1 - std::pow(0.9, 8));
  EXPECT_NEAR(batch.costs.failure, truth, 0.05 * truth);
}

TEST(Follower, KeepsEveryRuleThatKeepsTime) {
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const int every = 1 + random.Below(4);
    const int lead_time = 1 + random.Below(3);
    const int longest_gap = 2 + random.Below(6);
    ContinuousSpec spec = WearSpec("x + 0.06", "0.06");
    spec.rules = {.inspect = {{std::to_string(longest_gap)}},
                  .only_every = {{"renew", std::to_string(every)}},
                  .lead_time = {{"renew", std::to_string(lead_time)}}};
    const ContinuousCase wear(spec, false);
    const Outline& outline = wear.process->outline();
    const WearScale scale = {.probe = outline.probes.data()};
    const Rule rule = {1, 4 + random.Below(9), Rule::Watch{&scale, 3, 1 + random.Below(9), 0.5}};
    const std::unique_ptr<Asset> asset = wear.process->NewAsset();
    asset->Start(random);
    Follower follower(outline, rule);
    int ordered = 0;
    int inspected = 0;
    int renewed = 0;
    for (int move = 1; move <= 100; ++move) {
      const Step step = follower.Choose(*asset);
      asset->Move(step.action, random);
      follower.Learn(step, *asset);
      if (outline.IsOrder(step.action)) ordered = move;
      if (step.inspection == 1) inspected = move;
      if (step.action == 1) {
        ASSERT_EQ(move, ordered + lead_time) << seed;
        ASSERT_TRUE(renewed == 0 || (move - renewed) % every == 0) << seed;
        renewed = move;
      }
      ASSERT_LT(move - inspected, longest_gap) << seed;
      ASSERT_LT(move - renewed, *rule.age + every) << seed;
    }
  }
}

TEST(Compare, SaysWhatBreaksTheCapAndWhatTheRulesCost) {
  DiscreteSpec spec = PumpSpec(true);
  const DiscreteCase free(spec);
  spec.rules.max_failure_chance = "0.02";
  const DiscreteCase capped(spec);
  const Comparison comparison =
      ValueOf(Compare(*capped.process, free.process.get(), {.episodes = 4'000}, {}, {}));
  EXPECT_EQ(RowOf(comparison, Kind::kPolicy).share_over_cap, 0);
  EXPECT_GT(RowOf(comparison, Kind::kRunToFailure).share_over_cap, 0.3);
  const Comparison::Row& without = RowOf(comparison, Kind::kWithoutRules);
  ExpectCost(without, free.solution.value);
  EXPECT_NEAR(without.extra_cost->mean, free.solution.value - capped.solution.value,
              4 * without.extra_cost->standard_error + 0.02 * free.solution.value);
}

TEST(Compare, ListsWhatDoesNotApplyOnAnyNumberOfThreads) {
  DiscreteSpec spec = PumpSpec(false);
  spec.inspections.pop_back();
  spec.failure.reset();
  spec.ratings[2].cost = "10";
  const DiscreteCase pump(spec);
  const Comparison one = Compared(*pump.process, {.episodes = 512, .limits = {.threads = 1}});
  EXPECT_EQ(RowOf(one, Kind::kRunToFailure).not_applicable, "the model has no failure");
  EXPECT_EQ(RowOf(one, Kind::kPeriodic).not_applicable, "no inspection sees anything");
  const Comparison all = Compared(*pump.process, {.episodes = 512});
  for (const Kind kind : {Kind::kPolicy, Kind::kFixedAge})
    EXPECT_EQ(RowOf(one, kind).cost.total.mean, RowOf(all, kind).cost.total.mean);

  std::stop_source stop;
  stop.request_stop();
  EXPECT_THAT(Compare(*pump.process, nullptr, {}, stop.get_token(), {}),
              FailsWith(absl::StatusCode::kCancelled, ""));
}

TEST(Compare, RefusesAnOwnRuleThatIsUnclear) {
  const ContinuousCase bridge(BridgeSpec(), false);
  const auto check = [&](const RuleSpec& rule) {
    return ValidateCompare(bridge.process->outline(), {.own_rule = rule});
  };
  EXPECT_TRUE(check({.period = 2, .result = "poor"}).ok());
  EXPECT_TRUE(check({.action = "repair", .period = 2, .result = "0.6"}).ok());
  EXPECT_THAT(check({}), IsRefused("own_rule.age: is missing"));
  EXPECT_THAT(check({.period = 2}), IsRefused("threshold: is missing"));
  EXPECT_THAT(check({.age = 0}), IsRefused("age: must be from 1"));
  EXPECT_THAT(check({.action = "replce", .age = 9}), IsRefused("did you mean 'replace'"));
  EXPECT_THAT(check({.period = 2, .result = "0,6"}), IsRefused("no inspection shows '0,6'"));
  EXPECT_THAT(check({.inspection = "ultrasonic", .period = 2, .reading = NAN}),
              IsRefused("finite"));
}

TEST(Difference, CoversAtItsStatedRateWhereOneSideHasMore) {
  int covered = 0;
  for (int trial = 0; trial < 1'000; ++trial) {
    Random random(trial);
    std::vector<double> a;
    std::vector<double> b;
    for (int i = 0; i < 60; ++i) {
      const double common = 3 * random.Normal();
      a.push_back(1 + common + random.Normal());
      if (i < 20) b.push_back(common + random.Normal());
    }
    const Estimate gap = Difference(a, b);
    covered += gap.low < 1 && 1 < gap.high;
  }
  EXPECT_NEAR(covered, 955, 25);
}

}  // namespace
}  // namespace fettle::decision
