#include "core/decision/forecast.h"

#include <cmath>
#include <functional>
#include <numeric>

#include "core/continuous/episode.h"
#include "core/discrete/filter.h"
#include "core/gaussian/normal.h"
#include "tests/core/decision/support.h"

namespace fettle::decision {
namespace {

using testing::FailsWith;
using testing::IsRefused;

Forecast Made(const Process& process, const ForecastOptions& options) {
  return ValueOf(Foretell(process, options, Never));
}

// The chance of having left (low, 1) by each step, from 0, by moving a density on a fine grid.
std::vector<double> ExitChances(const std::function<double(double)>& next, double sd, double low,
                                bool fails_low, int steps) {
  constexpr int kCells = 240;
  const double width = (1 - low) / kCells;
  std::vector<double> places = {0};
  std::vector<double> masses = {1};
  std::vector<double> chances = {0};
  while (chances.size() <= steps) {
    std::vector<double> moved(kCells);
    double left = 0;
    for (std::size_t i = 0; i < places.size(); ++i) {
      const double mean = next(places[i]);
      left += masses[i] * (NormalCdf((mean - 1) / sd) + fails_low * NormalCdf((low - mean) / sd));
      for (int j = 0; j < kCells; ++j)
        moved[j] += masses[i] * width / sd * NormalDensity((low + (j + 0.5) * width - mean) / sd);
    }
    chances.push_back(chances.back() + left);
    masses = moved;
    places.resize(kCells);
    for (int j = 0; j < kCells; ++j) places[j] = low + (j + 0.5) * width;
  }
  return chances;
}

void ExpectChances(const Forecast& forecast, const std::vector<double>& truth) {
  for (std::size_t step = 1; step < truth.size(); ++step) {
    if (truth[step] < 1e-15) continue;
    const Estimate& chance = forecast.rows[step].failed_by;
    EXPECT_NEAR(chance.mean, truth[step], 4.5 * chance.standard_error + 0.01 * truth[step]) << step;
    EXPECT_LT(chance.standard_error, 0.3 * truth[step]) << step;
  }
}

TEST(Forecast, GivesLinearWearItsExactQuantiles) {
  const ContinuousCase laser(LaserSpec(), false);
  const Forecast forecast = Made(*laser.process, {.no_action = true});
  const auto sd_at = [](double t) { return std::hypot(0.25 * 0.4177 * t, 0.1708 * std::sqrt(t)); };
  EXPECT_NEAR(forecast.rows[16].variables[0].quantiles[4], 4 * 2.0379 + 1.644854 * sd_at(16), 1e-5);
  EXPECT_EQ(forecast.rows[16].variables[0].standard_errors[4], 0);
  // It all but never falls back, so to have failed is to be past the limit.
  std::vector<double> truth = {0};
  for (int t = 1; t <= 28; ++t) truth.push_back(NormalCdf((0.25 * 2.0379 * t - 10) / sd_at(t)));
  ExpectChances(forecast, truth);
  EXPECT_EQ(forecast.remaining_life->median, 20);
  EXPECT_GT(forecast.rows.back().failed_by.mean, 0.9);
  EXPECT_LT(forecast.rows.size(), 45);
}

TEST(Forecast, GetsSmallChancesOfCurvedWearRight) {
  const ContinuousCase crack(WearSpec("x + 0.02 + 0.15 * x^2", "0.05"), false);
  ExpectChances(
      Made(*crack.process, {.no_action = true, .steps = 25}),
      ExitChances([](double x) { return x + 0.02 + 0.15 * x * x; }, 0.05, -0.8, false, 25));
}

TEST(Forecast, FindsBothSidesOfALimit) {
  ContinuousSpec spec = WearSpec("x", "0.08");
  spec.failure->when = "abs(x) > 1";
  const ContinuousCase drift(spec, false);
  ExpectChances(Made(*drift.process, {.no_action = true, .steps = 20, .episodes = 10'000}),
                ExitChances([](double x) { return x; }, 0.08, -1, true, 20));
}

TEST(Forecast, DoesNotReachAFailureThatNeverComes) {
  const ContinuousCase steady(WearSpec("0.5 * x", "0.02"));
  const Forecast forecast = Made(*steady.process, {});
  for (const auto& timing : {forecast.remaining_life, forecast.next_failure, forecast.next_action,
                             forecast.next_inspection}) {
    EXPECT_FALSE(timing->median);
    EXPECT_FALSE(timing->quantiles.front().at);
    EXPECT_EQ(timing->chance.mean, 0);
  }
}

TEST(Forecast, UnderThePolicyAgreesWithPlainEpisodes) {
  constexpr int kSteps = 20;
  constexpr int kEpisodes = 4'000;
  for (const std::string forced : {"", "renew"}) {
    ContinuousSpec spec = WearSpec("x + 0.08", "0.12");
    spec.failure = {.when = "x > 1", .cost = "4", .then = forced};
    const ContinuousCase wear(spec);
    const Forecast forecast = Made(*wear.process, {.steps = kSteps, .episodes = 1'000});
    const Spread& last = forecast.rows[kSteps].variables[0];
    const std::unique_ptr<Pilot> pilot = wear.solution.policy->NewPilot();
    double failed = 0;
    double paid = 0;
    double below = 0;
    for (int i = 0; i < kEpisodes; ++i) {
      Random random(7, i);
      Episode episode(*wear.model, wear.model->InitialBelief(), random);
      bool has_failed = false;
      for (int step = 0; step < kSteps; ++step) {
        const auto [action, inspection, value] = pilot->Choose(episode.belief());
        paid += wear.model->RunningCost(episode.state(), action, inspection) +
                wear.model->FailureCost(episode.state());
        has_failed |= episode.Step(action, inspection, random).state[0] > 1;
      }
      failed += has_failed;
      below += episode.state()[0] <= last.quantiles[3];
    }
    const Estimate& chance = forecast.next_failure->chance;
    EXPECT_NEAR(chance.mean, failed / kEpisodes,
                4 * std::hypot(chance.standard_error, std::sqrt(failed) / kEpisodes));
    EXPECT_NEAR(forecast.spend.total.mean, paid / kEpisodes, 0.05 * paid / kEpisodes);
    EXPECT_NEAR(below / kEpisodes, 0.75, 0.04);
  }
}

TEST(Forecast, AllowsForWorkThatNoEpisodeHappenedToDo) {
  ContinuousSpec spec = WearSpec("x + 0.08", "0.12");
  spec.failure = {.when = "x > 1", .cost = "4"};
  const ContinuousCase wear(spec);
  const Forecast few = Made(*wear.process, {.steps = 40, .episodes = 20});
  const Forecast many = Made(*wear.process, {.steps = 40, .episodes = 4'000});
  int unseen = 0;
  for (int step = 1; step <= 40; ++step) {
    const Estimate& spend = few.rows[step].spend.action;
    if (spend.mean != 0) continue;
    unseen += many.rows[step].spend.action.mean > 0;
    EXPECT_GE(spend.high, many.rows[step].spend.action.low) << step;
  }
  EXPECT_GT(unseen, 0);
}

TEST(Forecast, OfRatingsLeftAloneIsExact) {
  const DiscreteCase pump(PumpSpec(true));
  const Forecast forecast = Made(*pump.process, {.no_action = true, .steps = 400});
  // The sum of two geometric waits.
  const auto sound = [](int t) {
    return (kToBroken * std::pow(1 - kToWorn, t) - kToWorn * std::pow(1 - kToBroken, t)) /
           (kToBroken - kToWorn);
  };
  for (const int t : {1, 2, 10, 40}) {
    EXPECT_NEAR(forecast.rows[t].failed_by.mean, 1 - sound(t), 1e-12);
    EXPECT_NEAR(forecast.rows[t].ratings[0].mean, std::pow(1 - kToWorn, t), 1e-12);
  }
  const int median = *forecast.remaining_life->median;
  EXPECT_TRUE(sound(median) <= 0.5 && sound(median - 1) > 0.5);
  EXPECT_NEAR(forecast.spend.failure.mean, 60, 1e-9);
  EXPECT_NEAR(forecast.spend.running.mean, 0.5 / kToBroken, 1e-9);
  EXPECT_EQ(forecast.episodes, 0);
}

// Sums over every history: `sound` is the chance of each rating, jointly with no failure so far.
double SoundAfter(const DiscreteCase& pump, const DiscreteBelief& belief,
                  const std::vector<Chance>& sound, int steps) {
  const DiscreteModel& model = *pump.model;
  const auto [action, inspection] = pump.solution.policy->Choose(belief);
  double sum = 0;
  for (int result = 0; result < model.inspections[inspection].result_count; ++result) {
    std::vector<Chance> next = {{0, 0}, {1, 0}};
    for (const Chance& from : sound) {
      for (const Chance& to : model.actions[action].to[from.index]) {
        for (const Chance& shown : model.inspections[inspection].shows[to.index]) {
          if (to.index < 2 && shown.index == result)
            next[to.index].weight += from.weight * to.weight * shown.weight;
        }
      }
    }
    sum += steps == 1
               ? next[0].weight + next[1].weight
               : SoundAfter(
                     pump,
                     ValueOf(UpdateBelief(model, belief, action, {inspection, result, 0})).belief,
                     next, steps - 1);
  }
  return sum;
}

TEST(Forecast, OfRatingsUnderThePolicyAgreesWithEveryHistoryAndTheValue) {
  for (const bool announced : {false, true}) {
    const DiscreteCase pump(PumpSpec(announced));
    const Forecast forecast = Made(*pump.process, {.steps = 90, .episodes = 1'000});
    const Estimate& chance = forecast.rows[11].failed_by;
    EXPECT_NEAR(chance.mean, 1 - SoundAfter(pump, {pump.model->start}, pump.model->start, 11),
                4 * chance.standard_error);
    const Estimate& spend = forecast.discounted_spend.total;
    EXPECT_NEAR(spend.mean, pump.solution.value, 4 * spend.standard_error + 0.002 * spend.mean);
    EXPECT_EQ(forecast.next_inspection->name, "listen");
    EXPECT_EQ(forecast.next_action->name, "renew");
  }
}

TEST(Forecast, IsRepeatableBoundedAndCancellable) {
  ContinuousSpec spec = WearSpec("x + 0.08", "0.12");
  spec.horizon = 6;
  const ContinuousCase wear(spec);
  const Process& process = *wear.process;
  EXPECT_EQ(Made(process, {}).spend.total.mean, Made(process, {}).spend.total.mean);
  EXPECT_EQ(Made(process, {.steps = 50}).rows.size(), 7);
  EXPECT_THAT(Foretell(process, {.steps = kMaxSteps + 1}, Never), IsRefused("steps"));
  EXPECT_THAT(Foretell(process, {.levels = {NAN}}, Never), IsRefused("levels"));
  EXPECT_THAT(Foretell(process, {.episodes = 0}, Never), IsRefused("episodes"));
  int asked = 0;
  EXPECT_THAT(Foretell(process, {.episodes = 10'000'000}, [&] { return ++asked > 2'000; }),
              FailsWith(absl::StatusCode::kCancelled, ""));
}

TEST(Forecast, OfAFailedAssetHasNoLifeLeft) {
  const ContinuousCase laser(LaserSpec());
  Belief failed = laser.model->InitialBelief();
  failed.mixture[0].mean[0] = 10.2;
  failed.step = 20;
  failed.failed = true;
  const auto process = NewProcess(*laser.model, laser.solution.policy.get(), failed);
  const Forecast forecast = Made(*process, {.steps = 3});
  EXPECT_EQ(forecast.remaining_life->median, 0);
  EXPECT_EQ(forecast.next_action->median, 1);
  EXPECT_DOUBLE_EQ(forecast.spend.total.mean, 9 + 1);
  EXPECT_TRUE(Made(*process, {}).next_inspection->median);
}

TEST(Forecast, AFailureThatLiesBehindIsNotOneAhead) {
  const auto expect_as_new = [](const Process& failed, const Process& fresh) {
    // The first step renews it.
    const Forecast after = Made(failed, {.steps = 13, .episodes = 2'000});
    const Estimate truth = Made(fresh, {.steps = 12, .episodes = 2'000}).next_failure->chance;
    const Estimate& chance = after.next_failure->chance;
    EXPECT_EQ(after.rows[0].failed.mean, 1);
    EXPECT_EQ(after.rows[0].failed_by.mean, 0);
    EXPECT_EQ(after.remaining_life->median, 0);
    EXPECT_NEAR(chance.mean, truth.mean,
                4 * std::hypot(chance.standard_error, truth.standard_error));
  };
  for (const bool announced : {true, false}) {
    const DiscreteCase pump(PumpSpec(announced));
    expect_as_new(*NewProcess(*pump.model, pump.solution.policy.get(), {{{2, 1}}}), *pump.process);
    ContinuousSpec spec = WearSpec("x + 0.06", "0.06");
    if (announced) spec.failure->then = "renew";
    const ContinuousCase wear(spec);
    Belief belief = wear.model->InitialBelief();
    belief.mixture[0].mean[0] = 1.2;
    belief.failed = announced;
    expect_as_new(*NewProcess(*wear.model, wear.solution.policy.get(), belief), *wear.process);
  }
}

}  // namespace
}  // namespace fettle::decision
