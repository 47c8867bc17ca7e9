#include "core/continuous/filter.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "core/continuous/episode.h"
#include "core/continuous/moments.h"
#include "core/gaussian/normal.h"
#include "tests/core/support/example_specs.h"

namespace fettle {
namespace {

Belief Single(double mean, double sd) { return {{{1, 1, {mean}, {{{sd * sd}}}}}}; }

// One variable `x` from -10 to 10, with one action and one inspection.
std::shared_ptr<const ContinuousModel> LineModel(const ContinuousSpec::Normal& move,
                                                 const ContinuousSpec::Inspection& inspection) {
  return MustCompile({.discount = 0.9,
                      .variables = {{"x", "-10", "10"}},
                      .initial = {{"x", {"0", "1"}}},
                      .actions = {{.name = "go", .next = {{"x", move}}}},
                      .inspections = {inspection}});
}

// The posterior of N(mean, sd^2) by quadrature, against the filter's, to `tolerance` of its sd.
void ExpectPosterior(const Mixture& found, double mean, double sd,
                     const std::function<double(double)>& likelihood, double tolerance) {
  Gaussian exact = {.size = 1, .weight = 0};
  for (double z = -8 + 5e-4; z < 8; z += 1e-3) {
    exact = Merge(exact, {1, NormalDensity(z) * likelihood(mean + sd * z), {mean + sd * z}});
  }
  const double exact_sd = std::sqrt(exact.covariance[0][0]);
  EXPECT_NEAR(Moments(found).mean[0], exact.mean[0], tolerance * exact_sd);
  EXPECT_NEAR(std::sqrt(Moments(found).covariance[0][0]), exact_sd, tolerance * exact_sd);
}

TEST(Filter, IsTheKalmanFilterOnALinearModel) {
  const Belief prior = {{{2, 1, {0.3, 0.05}, {{{0.01, 0}, {0, 0.0004}}}}}};
  const auto [belief, surprise] = UpdateBelief(*MustCompile(PipeSpec()), prior, {0, 1, {0.42}});
  const double loss = 0.01 + 0.0004 + 0.03 * 0.03;
  const double rate = 0.95 * 0.95 * 0.0004 + 0.006 * 0.006;
  const double both = 0.95 * 0.0004;
  const double reading = loss + 0.05 * 0.05;
  ASSERT_EQ(belief.mixture.size(), 1);
  const Gaussian& found = belief.mixture[0];
  EXPECT_NEAR(found.mean[0], 0.35 + loss / reading * 0.07, 1e-14);
  EXPECT_NEAR(found.mean[1], 0.05 + both / reading * 0.07, 1e-14);
  EXPECT_NEAR(found.covariance[0][1], both - loss * both / reading, 1e-16);
  EXPECT_NEAR(found.covariance[1][1], rate - both * both / reading, 1e-16);
  EXPECT_EQ(belief.step, 1);
  EXPECT_FALSE(surprise);
}

TEST(Filter, ReweighsAMixtureExactlyAndKeepsItsComponentsApart) {
  const Belief prior = {{{1, 0.3, {0}, {{{3}}}}, {1, 0.7, {0.1}, {{{3}}}}}};
  const Mixture found = UpdateBelief(*LineModel({"x", "0"}, {.name = "g", .reads = "x", .sd = "1"}),
                                     prior, {0, 0, {2}})
                            .belief.mixture;
  ASSERT_EQ(found.size(), 2);
  EXPECT_NEAR(found[0].weight / found[1].weight,
              0.3 * NormalDensity(1) / (0.7 * NormalDensity(0.95)), 1e-12);
}

TEST(Filter, UsesTheNewsOfAnAnnouncedFailureEitherWay) {
  const auto laser = MustCompile(LaserSpec());
  const Belief prior = {{{2, 1, {9.4, 2}, {{{0.09, 0}, {0, 0}}}}}};
  const double sd = std::hypot(0.3, 0.1708);
  for (const bool failed : {false, true}) {
    const Belief found = UpdateBelief(*laser, prior, {.failed = failed}).belief;
    EXPECT_EQ(found.failed, failed);
    ExpectPosterior(
        found.mixture, 9.9, sd, [&](double x) { return (x > 10) == failed ? 1 : 0; }, 2e-3);
  }
}

TEST(Filter, AGradeHasTheMomentsOfItsBand) {
  const auto model = LineModel(
      {"x", "0"},
      {.name = "g", .reads = "x", .sd = "0.3", .grades = {{"a", "0"}, {"b", "1.5"}, {"c"}}});
  ExpectPosterior(
      UpdateBelief(*model, Single(2, 1.2), {0, 0, {.result = 1}}).belief.mixture, 2, 1.2,
      [](double x) { return NormalCdf((1.5 - x) / 0.3) - NormalCdf(-x / 0.3); }, 1e-5);
}

TEST(Filter, AnOutcomeFollowsItsLikelihood) {
  const auto model = LineModel(
      {"x", "0"},
      {.name = "look",
       .outcomes = {{"door", "normal(x, -3, 0.4) + normal(x, 2, 0.4)"}, {"wall", "0.2"}}});
  const Mixture found = UpdateBelief(*model, Single(0.5, 3), {0, 0, {.result = 0}}).belief.mixture;
  EXPECT_GE(found.size(), 2);
  ExpectPosterior(
      found, 0.5, 3,
      [](double x) {
        const double door = (NormalDensity((x + 3) / 0.4) + NormalDensity((x - 2) / 0.4)) / 0.4;
        return door / (door + 0.2);
      },
      5e-3);
}

TEST(Filter, ASquaredReadingLeavesBothRoots) {
  const auto model = LineModel({"x", "0"}, {.name = "g", .reads = "x^2", .sd = "0.3"});
  ExpectPosterior(
      UpdateBelief(*model, Single(0.2, 1), {0, 0, {2}}).belief.mixture, 0.2, 1,
      [](double x) { return NormalDensity((x * x - 2) / 0.3); }, 0.03);
}

TEST(Filter, AGaugeWhoseNoiseGrowsIsWeighedByIt) {
  const auto model = LineModel({"x", "0"}, {.name = "g", .reads = "x", .sd = "0.1 + 0.2 * abs(x)"});
  ExpectPosterior(
      UpdateBelief(*model, Single(4, 1.5), {0, 0, {3}}).belief.mixture, 4, 1.5,
      [](double x) {
        const double sd = 0.1 + 0.2 * std::abs(x);
        return NormalDensity((x - 3) / sd) / sd;
      },
      0.1);
}

TEST(Filter, KeepsTheTailOfMultiplicativeWear) {
  const auto model = LineModel({"1.05 * x", "0.1 * abs(x)"}, {.name = "none"});
  Belief belief = Single(1, 0);
  for (int step = 0; step < 20; ++step) belief = UpdateBelief(*model, belief, {}).belief;
  double found = 0;
  for (const Gaussian& part : belief.mixture)
    found += part.weight * NormalCdf((part.mean[0] - 6) / std::sqrt(part.covariance[0][0]));
  Random random(1);
  double simulated = 0;
  for (int path = 0; path < 40'000; ++path) {
    double x = 1;
    for (int step = 0; step < 20; ++step) x *= 1.05 + 0.1 * random.Normal();
    simulated += x > 6 ? 1 / 40'000.0 : 0;
  }
  EXPECT_NEAR(found, simulated, 0.25 * simulated);
}

// The true density is carried along on a fine grid.
TEST(Filter, KeepsTheFarTailWhereFailureIsDearOrCapped) {
  ContinuousSpec dear = {.discount = 0.9,
                         .variables = {{"x", "0", "30"}},
                         .initial = {{"x", {"1", "0.2"}}},
                         .failure = {{.when = "x > 20", .cost = "1e5"}},
                         .actions = {{.name = "run", .next = {{"x", {"1.15 * x", "0.25 * x"}}}},
                                     {.name = "stop", .cost = "10"}}};
  ContinuousSpec capped = dear;
  capped.failure->cost = "10";
  capped.rules.max_failure_chance = "1e-5";

  constexpr int kCells = 400;
  const auto middle = [](int cell) { return 0.1 * (cell + 0.5); };
  const auto spread = [&](double chance, double mean, double sd, std::vector<double>& chances) {
    for (int cell = 0; cell < kCells; ++cell)
      chances[cell] += chance * 0.1 / sd * NormalDensity((middle(cell) - mean) / sd);
  };
  std::vector<double> chances(kCells);
  spread(1, 1, 0.2, chances);
  std::vector<double> tails;
  for (int step = 0; step < 9; ++step) {
    std::vector<double> next(kCells);
    for (int cell = 0; cell < kCells; ++cell)
      spread(chances[cell], 1.15 * middle(cell), 0.25 * middle(cell), next);
    chances = next;
    tails.push_back(std::reduce(chances.begin() + kCells / 2, chances.end()));
  }
  ASSERT_LT(tails[6], 1e-4);

  for (const ContinuousSpec& spec : {dear, capped}) {
    const auto model = MustCompile(spec);
    Belief belief = model->InitialBelief();
    for (int step = 0; step < 9; ++step) {
      const double ratio = FailureChance(*model, belief.mixture, 0) / tails[step];
      EXPECT_TRUE(step < 6 || (ratio > 0.5 && ratio < 2)) << step << ": " << ratio;
      belief = UpdateBelief(*model, belief, {}).belief;
    }
  }
}

TEST(ExpectedFailureCost, FollowsTheLargerOfTwoWears) {
  ContinuousSpec spec = StackSpec(2);
  spec.failure = {.when = "max(part0, part1) > 1", .cost = "1"};
  const Belief belief = {{{2, 1, {0.8, 0.7}, {{{0.04, 0}, {0, 0.09}}}}}};
  EXPECT_NEAR(ExpectedFailureCost(*MustCompile(spec), belief), 1 - NormalCdf(1) * NormalCdf(1),
              0.01);
}

TEST(Filter, AnExactGaugeOverrulesACertainBelief) {
  const auto model = LineModel({"x", "0"}, {.name = "g", .reads = "2 * x", .sd = "0"});
  EXPECT_FALSE(UpdateBelief(*model, Single(1, 0), {0, 0, {2}}).surprise);
  const auto [belief, surprise] = UpdateBelief(*model, Single(1, 0), {0, 0, {5}});
  EXPECT_TRUE(surprise);
  EXPECT_NEAR(belief.mixture[0].mean[0], 2.5, 1e-12);
}

TEST(Filter, AnyNewsAtAllLeavesABeliefThatIsAdmittedAgain) {
  ContinuousSpec awkward = PipeSpec();
  awkward.failure = {.when = "loss^2 + rate > 1", .then = "replace"};
  awkward.actions[1].next["loss"] = {"loss * exp(5 * rate)", "0.05 * abs(loss)"};
  awkward.inspections = {
      {.name = "exact", .reads = "loss + rate", .sd = "0"},
      {.name = "log", .reads = "log(loss + 1)", .sd = "0.01"},
      {.name = "sort", .reads = "loss", .sd = "0", .grades = {{"a", "0.5"}, {"b"}}},
      {.name = "look", .outcomes = {{"a", "normal(loss, 1, 0.1) * exp(rate)"}, {"b", "0.1"}}}};
  const auto model = MustCompile(awkward);
  Random random(1);
  int surprises = 0;
  for (int episode = 0; episode < 30; ++episode) {
    Belief belief = model->InitialBelief();
    for (int step = 0; step < 10; ++step) {
      const double reading = random.Normal() * std::pow(10, std::pow(random.Uniform(), 8) * 300);
      const UpdatedBelief updated = UpdateBelief(
          *model, belief,
          {random.Below(3), random.Below(4), {reading, random.Below(2)}, random.Below(5) == 0});
      belief = updated.belief;
      surprises += updated.surprise ? 1 : 0;
      ASSERT_LE(belief.mixture.size(), kMaxBeliefComponents);
      ASSERT_EQ(AdmitBelief(*model, belief), absl::OkStatus()) << episode << " " << step;
    }
  }
  EXPECT_GT(surprises, 50);
}

TEST(Filter, ItsErrorsHaveTheSizeThatItClaims) {
  for (const ContinuousSpec& spec : {BridgeSpec(), LaserSpec()}) {
    const auto model = MustCompile(spec);
    Random random(2);
    double squared_errors = 0;
    double variances = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      Episode episode(*model, model->InitialBelief(), random);
      for (int step = 0; step < 10; ++step) episode.Step(0, step % 4 == 2 ? 1 : 0, random);
      const Gaussian moments = Moments(episode.belief().mixture);
      squared_errors += std::pow(moments.mean[0] - episode.state()[0], 2);
      variances += moments.covariance[0][0];
    }
    EXPECT_NEAR(squared_errors / variances, 1, 0.15);
  }
}

}  // namespace
}  // namespace fettle
