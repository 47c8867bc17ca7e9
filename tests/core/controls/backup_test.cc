#include "core/imdp/controls/backup.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <stop_token>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/core/controls/oracle.h"
#include "tests/core/controls/random_rows.h"
#include "tests/core/controls/seed.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using testing::ValueOf;

constexpr double kTolerance = 1e-7;
constexpr double kRounding = 1e-9;

struct Answer : ControlBackup {
  std::vector<double> control;
};

Answer BackUp(const ControlledRow& row, const std::vector<double>& values,
              const ControlBackupOptions& options, Budget& budget, ControlMemory& memory) {
  std::vector<double> control(row.controls().size());
  const ControlBackup backup = BackUpControls(row, values, options, budget, memory, control);
  return {backup, control};
}

Answer BackUp(const RowText& text, const std::vector<double>& values,
              const ControlBackupOptions& options = {}, std::stop_token stop = {}) {
  Budget budget({}, std::move(stop));
  ControlMemory memory;
  return BackUp(ValueOf(CompileRow(text)), values, options, budget, memory);
}

void ExpectSound(const RowText& text, const std::vector<double>& values,
                 const ControlBackupOptions& options, const Answer& answer, Random& random) {
  const Oracle oracle(text, values, options);
  const double sign = options.maximise ? 1 : -1;
  EXPECT_TRUE(oracle.Admits(answer.control, kRounding));
  EXPECT_NEAR(answer.value, oracle.ValueAt(answer.control), kRounding);
  EXPECT_GE(sign * answer.bound, sign * oracle.Best(answer.control, random) - kRounding);
}

// Backs up one random row several times, each from where the last ended.
void CheckRandomRow(BoundShape bounds, SetShape set, int controls, ControlMethod method,
                    Random& random) {
  const int successors = 2 + random.Below(4);
  const RowText text = RandomRow(bounds, set, controls, successors, random);
  SCOPED_TRACE(::testing::PrintToString(std::tuple(static_cast<int>(set), controls, text.bounds,
                                                   text.set.constraints, text.set.control_cost)));
  const ControlledRow row = ValueOf(CompileRow(text));
  Budget budget({}, {});
  ControlMemory memory;
  for (const bool nature_helps : {false, true, false}) {
    std::vector<double> values(successors);
    for (double& value : values) value = random.Below(5) == 0 ? 1 : 3 * random.Normal();
    const ControlBackupOptions options = {.maximise = random.Below(2) == 0,
                                          .nature_helps = nature_helps,
                                          .pay_control_cost = random.Below(4) > 0,
                                          .tolerance = kTolerance,
                                          .method = method};
    const Answer answer = BackUp(row, values, options, budget, memory);
    ExpectSound(text, values, options, answer, random);
    EXPECT_NEAR(answer.bound, answer.value, 1.001 * kTolerance) << "nature helps: " << nature_helps;
  }
}

constexpr std::array kSetShapes = {SetShape::kBox,   SetShape::kPolytope, SetShape::kSimplex,
                                   SetShape::kBall,  SetShape::kCurved,   SetShape::kMixed,
                                   SetShape::kListed};

class EachShape : public ::testing::TestWithParam<BoundShape> {};

TEST_P(EachShape, TheControlAchievesTheValueAndBruteForceCannotBeatTheBound) {
  Random random(TestSeed(), static_cast<int>(GetParam()));
  for (const SetShape set : kSetShapes) {
    for (const int controls : {1, 2, 3}) {
      CheckRandomRow(GetParam(), set, controls, ControlMethod::kDefault, random);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(ControlBackup, EachShape,
                         ::testing::Values(BoundShape::kLinear, BoundShape::kConcaveQuadratic,
                                           BoundShape::kConcave, BoundShape::kKinked,
                                           BoundShape::kConvex, BoundShape::kIndefinite,
                                           BoundShape::kWavy));

// What a search sets aside as within the tolerance must still count in its bound.
TEST(ControlBackup, TheBoundHoldsAtALooseTolerance) {
  Random random(TestSeed());
  for (int trial = 0; trial < 150; ++trial) {
    const RowText text = RandomRow(trial % 2 == 0 ? BoundShape::kWavy : BoundShape::kIndefinite,
                                   kSetShapes[trial % kSetShapes.size()], 2, 3, random);
    const std::vector values = {random.Normal(), random.Normal(), random.Normal()};
    const ControlBackupOptions options = {.nature_helps = trial % 5 == 0, .tolerance = 0.02};
    ExpectSound(text, values, options, BackUp(text, values, options), random);
  }
}

TEST(ControlBackup, TheReferenceMethodIsSoundToo) {
  Random random(1);
  CheckRandomRow(BoundShape::kLinear, SetShape::kPolytope, 3, ControlMethod::kReference, random);
  CheckRandomRow(BoundShape::kLinear, SetShape::kCurved, 2, ControlMethod::kReference, random);
  CheckRandomRow(BoundShape::kConcave, SetShape::kBall, 1, ControlMethod::kReference, random);
  CheckRandomRow(BoundShape::kConvex, SetShape::kMixed, 2, ControlMethod::kReference, random);
}

TEST(ControlBackup, HandlesTheMostControls) {
  Random random(2);
  CheckRandomRow(BoundShape::kLinear, SetShape::kSimplex, kMaxControls, {}, random);
  CheckRandomRow(BoundShape::kLinear, SetShape::kBall, kMaxControls, {}, random);
}

// The chance of the first successor is at least `chance`.
RowText Gamble(ControlSetSpec set, const std::string& chance) {
  return {std::move(set), {chance, "1", "0", "1"}};
}

const ControlSpec kA = {"a", 0, 1};
const ControlSpec kB = {"b", 0, 1};
const RowText kTwoPeaks =
    Gamble({{kA}}, "0.5 * exp(-10 * (a - 0.2)^2) + 0.8 * exp(-2000 * (a - 0.9)^2)");

TEST(ControlBackup, FindsANarrowPeakFarFromABroadOne) {
  const Answer answer = BackUp(kTwoPeaks, {1, 0}, {.tolerance = 1e-9});
  EXPECT_NEAR(answer.value, 0.8037237, 1e-7);
  EXPECT_NEAR(answer.control[0], 0.9, 1e-4);
}

TEST(ControlBackup, ALinearChanceOnADiscPeaksWhereItsGradientPoints) {
  const Answer answer = BackUp(Gamble({{kA, kB}, {"a^2 + b^2 <= 1"}}, "0.3*a + 0.4*b"), {1, 0});
  EXPECT_NEAR(answer.value, 0.5, 1e-10);
  EXPECT_NEAR(answer.bound, 0.5, 1e-10);
  EXPECT_NEAR(answer.control[0], 0.6, 1e-5);
}

TEST(ControlBackup, AHelpfulNatureCanPutTheOptimumBetweenVertices) {
  // The chance of success can be min(a, 1 - a), which is 0 at both ends.
  const Answer answer = BackUp({{{kA}}, {"0", "a", "a", "1"}}, {1, 0}, {.nature_helps = true});
  EXPECT_NEAR(answer.value, 0.5, 1e-12);
  EXPECT_NEAR(answer.bound, 0.5, 1e-12);
}

TEST(ControlBackup, AMinimiserAddsTheControlCost) {
  // 10 (1 - a) + 20 a^2 is least at a = 1/4.
  const Answer answer = BackUp(Gamble({{kA}, {}, "20 * a^2"}, "a"), {0, 10}, {.maximise = false});
  EXPECT_NEAR(answer.value, 8.75, 1e-10);
  EXPECT_NEAR(answer.control[0], 0.25, 1e-6);
}

TEST(ControlBackup, AHugeValueThatCannotBeReachedCostsNoAccuracy) {
  const RowText row = {{{kA}}, {"a * (1 - a)", "1", "0", "1", "0", "0"}};
  EXPECT_NEAR(BackUp(row, {1, 0, -1e18}).value, 0.25, 1e-12);
}

TEST(ControlBackup, AStrictConstraintExcludesAListedValue) {
  const ControlSpec gear = {.name = "gear", .values = {1, 2, 3}};
  EXPECT_EQ(BackUp(Gamble({{gear}, {"gear < 3"}}, "gear / 3"), {1, 0}).control[0], 2);
  EXPECT_EQ(BackUp(Gamble({{gear}, {"gear <= 3"}}, "gear / 3"), {1, 0}).control[0], 3);
}

TEST(ControlBackup, ASteepConstraintIsMetAtItsEdge) {
  const Answer answer = BackUp(Gamble({{kA}, {"exp(40 * a) <= 2"}}, "a"), {1, 0});
  EXPECT_NEAR(answer.value, std::numbers::ln2 / 40, 1e-10);
  EXPECT_NEAR(answer.bound, std::numbers::ln2 / 40, 1e-10);
}

TEST(ControlBackup, BothResultsHoldWhenTheBudgetIsSpent) {
  const std::stop_source source;
  source.request_stop();
  Random random(3);
  for (const ControlMethod method : {ControlMethod::kDefault, ControlMethod::kReference}) {
    const Answer answer = BackUp(kTwoPeaks, {1, 0}, {.method = method}, source.get_token());
    ExpectSound(kTwoPeaks, {1, 0}, {}, answer, random);
    EXPECT_GT(answer.bound, answer.value + 0.01);
  }
}

// With fewer seats than jobs, one that waits for Ipopt must not keep its seat from the holder.
TEST(ControlBackup, ConcurrentJobsShareIpopt) {
  const ControlledRow row =
      ValueOf(CompileRow(Gamble({{kA, kB}, {"a^2 + b^2 <= 1"}}, "a/2 + b/2")));
  WorkerPool pool({.threads = 2});
  std::vector<std::jthread> jobs;
  for (int job = 1; job <= 5; ++job) {
    jobs.emplace_back([&, job] {
      Budget budget({.pool = &pool}, {});
      ControlMemory memory;
      for (int round = 0; round < 4; ++round) {
        const Answer answer =
            BackUp(row, {1.0 * job, 0}, {.tolerance = 1e-7, .method = ControlMethod::kReference},
                   budget, memory);
        EXPECT_NEAR(answer.value, job / std::numbers::sqrt2, 1e-7);
      }
    });
  }
}

}  // namespace
}  // namespace fettle
