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

// The cost and the discount of a cycle of the announced `PumpSpec`, which is new at the age `born`.
std::pair<double, double> PumpCycle(int born, int age_limit, int first, int period) {
  double good = 1;
  double worn = 0;
  double cost = 0;
  double discount = 0;
  double weight = 1;
  for (int age = born; age < 300; ++age, weight *= 0.9) {
    const bool due = age == age_limit && age > 0;
    const bool seen = period > 0 && age > born && age >= first && (age - first) % period == 0;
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
  return {cost, discount};
}

// Renewal-reward arithmetic. An age or a period of 0 is none.
double PumpCost(int age_limit, int first, int period) {
  const auto [first_cost, first_discount] = PumpCycle(0, age_limit, first, period);
  const auto [cost, discount] = PumpCycle(1, age_limit, first, period);
  return first_cost + first_discount * cost / (1 - discount);
}

// Of a cost that is paid at step `first`, and then at a period.
double Repeated(double cost, int first, int period) {
  return cost * std::pow(0.9, first) / (1 - std::pow(0.9, period));
}

// A wall that loses 0.5 a step, from 10 when it is new, and fails below 5.
ContinuousSpec WallSpec(const std::string& start, const std::string& failure_cost) {
  return {.discount = 0.9,
          .variables = {{"w", "3", "11"}},
          .initial = {{"w", {start, "0.1"}}},
          .failure = {{.when = "w < 5", .cost = failure_cost}},
          .actions = {{"run", "", "", {{"w", {"w - 0.5", "0.2"}}}},
                      {"replace", "10", "", {{"w", {"10", "0.1"}}}}},
          .inspections = {{"none"}, {"gauge", "0.2", "", "w", "0.1"}}};
}

// It has no failure, and its results are listed out of order.
DiscreteSpec ValveSpec(const std::string& start) {
  const DiscreteSpec::Row fresh = {{"good", "1"}};
  return {.discount = 0.9,
          .ratings = {{"good"}, {"worn", "3"}, {"bad", "10"}},
          .initial = {{start, "1"}},
          .actions = {{.name = "run",
                       .to = {{"good", {{"good", "0.9"}, {"worn", "0.1"}}},
                              {"worn", {{"worn", "0.7"}, {"bad", "0.3"}}},
                              {"bad", {{"bad", "1"}}}}},
                      {.name = "overhaul",
                       .cost = "15",
                       .to = {{"good", fresh}, {"worn", fresh}, {"bad", fresh}}}},
          .inspections = {{"none"},
                          {.name = "look",
                           .cost = "0.3",
                           .shows = {{"good", {{"C", "0.9"}, {"A", "0.1"}}},
                                     {"worn", {{"C", "0.1"}, {"A", "0.8"}, {"B", "0.1"}}},
                                     {"bad", {{"A", "0.1"}, {"B", "0.9"}}}}}}};
}

double CostOf(const Process& process, const Rule& rule) {
  constexpr int kBatches = 250;
  Budget budget({}, {});
  const Meter meter(process.outline(), Lives(process, Never).Quantile(0.5), Meter::kWidest);
  double sum = 0;
  for (const Batch& batch : meter.RunMany({&process, rule}, 9, 0, kBatches, budget))
    sum += batch.costs.total();
  return sum / kBatches;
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
  // It fails after 10 moves, all but surely.
  ExpectCost(RowOf(comparison, Kind::kRunToFailure), Repeated(22, 10, 11));
  ExpectCost(RowOf(comparison, Kind::kFixedAge), Repeated(2, 9, 9));
  EXPECT_TRUE(RowOf(comparison, Kind::kPeriodic).rule->falling);
  EXPECT_NEAR(RowOf(comparison, Kind::kPeriodic).cost.total.mean, Repeated(2 + 0.05 / 0.9, 9, 9),
              0.03);
}

TEST(Compare, OrdersResultsAlikeFromAnyStart) {
  for (const char* start : {"good", "worn", "bad"}) {
    const DiscreteCase valve(ValveSpec(start));
    const Comparison comparison =
        Compared(*valve.process, {.own_rule = {{.period = 1, .result = "A"}}, .episodes = 64});
    EXPECT_THAT(RowOf(comparison, Kind::kOwnRule).rule->triggers, ::testing::ElementsAre("A", "B"));
  }
  const DiscreteCase valve(ValveSpec("bad"));
  const Comparison comparison =
      Compared(*valve.process, {.own_rule = {{.period = 1, .result = "B"}}, .episodes = 4'000});
  ExpectCost(RowOf(comparison, Kind::kOwnRule), 50.04);  // From the chain's linear equations.
}

TEST(Compare, TunesForLaterUnitsWhereTheFirstIsWornOrFailed) {
  for (const char* start : {"4.5", "5.3"}) {
    const ContinuousCase wall(WallSpec(start, "100"), false);
    const Process& process = *wall.process;
    Budget budget({}, {});
    const Lives lives(process, Never);
    const Baselines own =
        ValueOf(FindBaselines(process, {{.period = 1, .reading = 5.9}}, lives, 1, budget));
    const Baselines tuned = ValueOf(FindBaselines(process, {}, lives, 1, budget));
    const Rule& rule = own.entries.back().rule;
    EXPECT_TRUE(SpecOf(process.outline(), rule).falling);
    EXPECT_LT(CostOf(process, tuned.entries.back().rule), 1.01 * CostOf(process, rule));
  }
}

TEST(Compare, RefusesAThresholdWhoseDirectionCannotBeTold) {
  ContinuousSpec spec = WearSpec("x", "0.2");
  spec.failure->when = "abs(x) > 1";
  const ContinuousCase drift(spec, false);
  Budget budget({}, {});
  EXPECT_THAT(FindBaselines(*drift.process, {{.period = 1, .reading = 0.5}},
                            Lives(*drift.process, Never), 1, budget),
              IsRefused("own_rule.threshold: which side of it means more wear cannot be told"));
}

TEST(Compare, AnAgeIsTheTimeFromOneRenewalToTheNext) {
  ContinuousSpec spec = WearSpec("x + 0.11", "0.001");
  const auto expect_every_eight = [&] {
    const ContinuousCase wear(spec, false);
    const Process& process = *wear.process;
    EXPECT_NEAR(CostOf(process, {.action = 1, .age = 8}), Repeated(2, 8, 8), 0.005);
    const WearScale scale = {.probe = process.outline().probes.data()};
    const int first = 8 - process.outline().LeadTime(1);
    EXPECT_NEAR(CostOf(process, {.action = 1, .watch = Rule::Watch{&scale, first, 4, -1}}),
                Repeated(2, 8, 8) + Repeated(0.05, first - 1, 8), 0.005);
    if (!process.outline().rules.keep_time()) return;
    Budget budget({}, {});
    const Cycles cycles(process, 1, {}, Lives(process, Never), 1, budget);
    EXPECT_EQ(cycles.BestAge().setting, 8);
    EXPECT_NEAR(cycles.BestAge().cost, Repeated(2, 8, 8), 1e-4);
  };
  expect_every_eight();
  spec.rules.only_every = {{"renew", "4"}};
  expect_every_eight();
  spec.rules.lead_time = {{"renew", "2"}};
  expect_every_eight();
}

TEST(Compare, RunToFailureCountsAFailureThatIsRareWithinTheHorizon) {
  for (const bool announced : {true, false}) {
    ContinuousSpec spec = WallSpec("10", "1e8");
    spec.discount = 1;
    spec.horizon = 6;
    if (announced) spec.failure->then = "replace";
    const ContinuousCase wall(spec, false);
    const Rule rule = announced ? Rule() : Rule{.action = 1, .notices_failure = true};
    // Five moves are paid for, and a failure before the last is much rarer still.
    const double truth = 1e8 * 0.5 * std::erfc(2.5 / std::sqrt(2 * (0.01 + 5 * 0.04)));
    EXPECT_NEAR(CostOf(*wall.process, rule), truth, 0.01 * truth);
  }
}

TEST(Compare, GivesNoShareOfACostThatRewardsCancel) {
  DiscreteSpec spec = PumpSpec(true);
  spec.ratings[0].cost = "-2.8";
  spec.ratings[1].cost = "-2.3";
  const DiscreteCase pump(spec);
  const Comparison comparison = Compared(*pump.process, {.episodes = 2'000});
  const Comparison::Row& row = RowOf(comparison, Kind::kRunToFailure);
  EXPECT_GT(row.cost.total.low, 0);
  EXPECT_FALSE(row.saving);
}

TEST(Compare, TunesARepairThatDoesNotRenewAsWellAsBruteForce) {
  ContinuousSpec spec = WearSpec("x + 0.06", "0.06");
  spec.actions.push_back({"patch", "0.6", "", {{"x", {"0.4 * x", "0.03"}}}});
  const ContinuousCase wear(spec, false);
  const Process& process = *wear.process;
  Budget budget({}, {});
  const Lives lives(process, Never);
  const std::array scales = {
      FindWearScale(process, process.outline().probes[0], {&lives, 1}, Never)};
  const std::array actions = {1, 2};
  Tuner tuner(process, actions, scales, lives, 1, budget);
  const auto cost_of = [&](const Rule& rule) { return CostOf(process, rule); };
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
  const auto risk = [](int moves) {
    return 1e6 * 0.5 * std::erfc((1 - 0.05 * moves) / (0.05 * std::sqrt(moves * 2)));
  };
  const double truth = risk(7) * std::pow(0.9, 7) + Repeated(risk(6), 14, 7);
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
