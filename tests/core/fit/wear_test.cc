#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/random.h"
#include "core/fit/wear_likelihood.h"
#include "tests/core/fit/simulated.h"

namespace fettle::fit {
namespace {

using testing::HasSubstr;

absl::StatusOr<WearFit> Fit(const Lives& lives, const WearOptions& options = {}, int threads = 1) {
  Budget budget({.threads = threads}, {});
  return FitWear(lives, options, budget);
}

std::string Refusal(const Lives& lives, const WearOptions& options = {}) {
  return std::string(Fit(lives, options).status().message());
}

const WearEstimate& Of(const WearFit& fit, Parameter parameter) {
  return *std::ranges::find(fit.estimates, parameter, &WearEstimate::parameter);
}

Lives Changed(const Lives& lives, const std::function<void(Life&, std::vector<Reading>&)>& change) {
  Lives changed;
  for (Life life : lives.all()) {
    std::vector<Reading> readings(lives.of(life).begin(), lives.of(life).end());
    change(life, readings);
    changed.Add(life, readings);
  }
  return changed;
}

double LogLikelihood(const Lives& lives, const Wear& wear) {
  Budget budget({}, {});
  WearLikelihood likelihood(lives, 0, budget);
  likelihood.StraightenAt(wear);
  return -likelihood.Around(wear).loss;
}

// The density of one life's readings, by Gaussian elimination of their whole covariance. Those of a
// life of unknown age are conditioned on its first, with a start that is all but free.
double DenseLogDensity(std::span<const Reading> readings, bool age_known, Wear wear) {
  if (!age_known) wear.start_sd = 1e4;
  const int size = static_cast<int>(readings.size());
  std::vector<std::vector<long double>> rows(size);
  for (int i = 0; i < size; ++i) {
    for (const Reading& other : readings) {
      rows[i].push_back(static_cast<long double>(wear.start_sd * wear.start_sd) +
                        wear.rate_sd * wear.rate_sd * readings[i].age * other.age +
                        wear.diffusion * wear.diffusion * std::min(readings[i].age, other.age));
    }
    rows[i][i] += wear.gauge_sd * wear.gauge_sd;
    rows[i].push_back(readings[i].value - wear.start - wear.rate * readings[i].age);
  }
  double log_density = 0;
  for (int i = 0; i < size; ++i) {
    if (age_known || i > 0) {
      log_density -= (std::log(2 * std::numbers::pi * rows[i][i]) +
                      rows[i][size] * rows[i][size] / rows[i][i]) /
                     2;
    }
    for (int j = i + 1; j < size; ++j) {
      const long double factor = rows[j][i] / rows[i][i];
      for (int k = i; k <= size; ++k) rows[j][k] -= factor * rows[i][k];
    }
  }
  return log_density;
}

double DenseLogLikelihood(const Lives& lives, const Wear& wear) {
  double sum = 0;
  for (const Life& life : lives.all()) sum += DenseLogDensity(lives.of(life), life.age_known, wear);
  return sum;
}

TEST(WearLikelihood, IsTheDensityOfTheWholeNormalVector) {
  Random random(1);
  for (int seed = 0; seed < 10; ++seed) {
    const Lives lives =
        Changed(Simulate(RandomRateStudy(), seed), [](Life& life, std::vector<Reading>& readings) {
          readings[4].age = readings[3].age;
          readings.resize(1 + life.unit % 12);
          if (life.unit % 3 == 1) readings.erase(readings.begin());
          life.age_known = life.unit % 4 != 2;
        });
    Wear wear = RandomRateStudy().truth;
    for (const Parameter sd : {&Wear::rate_sd, &Wear::diffusion, &Wear::start_sd}) {
      wear.*sd *= random.Below(3);
    }
    const double expected = DenseLogLikelihood(lives, wear);
    EXPECT_NEAR(LogLikelihood(lives, wear), expected, 1e-5);

    double tracked = 0;
    for (const Life& life : lives.all()) {
      Track track(wear, life);
      for (const Reading& reading : lives.of(life)) tracked += track.See(reading).log_density;
    }
    EXPECT_NEAR(tracked, expected, 1e-5);
  }
}

TEST(WearLikelihood, OfAPowerLawAgreesWithQuadratureOverTheRate) {
  // With no diffusion, dx/dt = b x^2 gives x = 1 / (1 - b t).
  WearStudy study = PowerLawStudy();
  study.truth.diffusion = 0;
  study.truth.gauge_sd = 0.03;
  const Wear& wear = study.truth;
  const Lives lives =
      Changed(Simulate(study, 2), [](Life&, auto& readings) { readings.erase(readings.begin()); });
  const auto normal = [](double error, double sd) {
    return std::exp(-error * error / (2 * sd * sd)) / (sd * std::sqrt(2 * std::numbers::pi));
  };
  double expected = 0;
  for (const Life& life : lives.all()) {
    constexpr double kWidth = 5e-5;
    double density = 0;
    for (double rate = 0.01; rate < 0.05; rate += kWidth) {
      double part = kWidth * normal(rate - wear.rate, wear.rate_sd);
      for (const Reading& reading : lives.of(life)) {
        part *= normal(reading.value - 1 / (1 - rate * reading.age), wear.gauge_sd);
      }
      density += part;
    }
    expected += std::log(density);
  }
  EXPECT_NEAR(LogLikelihood(lives, wear), expected, 0.2);
}

TEST(FitWear, FindsAPeakOfTheDenseLikelihood) {
  const Lives lives = Simulate(RandomRateStudy(), 3);
  const WearFit fit = Fit(lives, {.form = Form::kRandomRate}).value();
  EXPECT_NEAR(fit.log_likelihood, DenseLogLikelihood(lives, fit.wear), 1e-5);
  for (const WearEstimate& estimate : fit.estimates) {
    for (const double change : {-1e-3, 1e-3}) {
      Wear moved = fit.wear;
      moved.*estimate.parameter += change;
      EXPECT_LT(DenseLogLikelihood(lives, moved), fit.log_likelihood + 1e-6);
    }
  }
}

TEST(FitWear, GivesTheTextbookIntervalsOfANormalSample) {
  // An exact gauge makes a drift's ten increments a sample, with mean 1.1 and variance 0.74 / 9.
  std::vector<Reading> readings = {{0, 0}};
  for (const double step : {1.0, 1.2, 0.6, 1.6, 0.9, 1.3, 0.8, 1.2, 1.1, 1.3}) {
    readings.push_back({readings.back().age + 1, readings.back().value + step});
  }
  Lives lives;
  lives.Add({}, readings);
  const WearFit fit = Fit(lives, {.form = Form::kDrift, .gauge_sd = 0}).value();
  const double squares = 0.74;
  EXPECT_NEAR(fit.wear.rate, 1.1, 1e-9);
  EXPECT_NEAR(fit.wear.diffusion, std::sqrt(squares / 10), 1e-4);
  EXPECT_NEAR(*Of(fit, &Wear::rate).upper, 1.1 + 2.2622 * std::sqrt(squares / 90), 1e-3);
  EXPECT_NEAR(*Of(fit, &Wear::rate).lower, 1.1 - 2.2622 * std::sqrt(squares / 90), 1e-3);
}

class EachForm : public testing::TestWithParam<WearStudy> {};
INSTANTIATE_TEST_SUITE_P(FitWear, EachForm,
                         testing::Values(DriftStudy(), RandomRateStudy(), PowerLawStudy()));

TEST_P(EachForm, IsRecoveredFromManyReadingsOnAnyNumberOfThreads) {
  WearStudy study = GetParam();
  study.lives = 2'100;
  const Lives lives = Simulate(study, 4);
  const WearFit fit = Fit(lives, {.form = study.form, .confidence = 0.999}).value();
  for (const WearEstimate& estimate : fit.estimates) {
    const double truth = study.truth.*estimate.parameter;
    EXPECT_NEAR(estimate.value, truth, 0.06 * std::abs(truth));
    if (estimate.fixed) continue;
    EXPECT_LT(*estimate.lower, truth);
    EXPECT_GT(*estimate.upper, truth);
    EXPECT_LT(*estimate.upper - *estimate.lower, 0.2 * std::abs(truth));
  }
  EXPECT_EQ(Fit(lives, {.form = study.form}, 2)->log_likelihood, fit.log_likelihood);
}

TEST_P(EachForm, HasIntervalsThatCover) {
  double sum = 0;
  const auto shares = Coverage(GetParam(), 30);
  for (const auto& [parameter, share] : shares) {
    EXPECT_GT(share, 0.79);
    sum += share;
  }
  EXPECT_GT(sum / shares.size(), 0.9);
}

TEST_P(EachForm, IsMostlyChosenFromAmpleRecords) {
  WearStudy study = GetParam();
  if (study.form == Form::kDrift) study.lives = 60;  // It must rule out a spread of rates.
  EXPECT_GT(Choices(study, 10)[study.form], 0.65);
}

TEST_P(EachForm, IsNotRefusedFromFewLives) {
  WearStudy study = GetParam();
  study.lives = 5;
  EXPECT_EQ(Choices(study, 15)[std::nullopt], 0);
}

TEST_P(EachForm, DoesNotDependOnUnits) {
  const Lives lives = Simulate(GetParam(), 5);
  const WearFit fit = Fit(lives).value();
  const WearFit other = Fit(Changed(lives, [](Life&, std::vector<Reading>& readings) {
                          for (Reading& reading : readings)
                            reading = {reading.age * 3e7, reading.value * 1e-6};
                        })).value();
  ASSERT_EQ(other.form, fit.form);
  EXPECT_NEAR(other.log_likelihood + fit.started.lives.reading_count() * std::log(1e-6),
              fit.log_likelihood, 1e-4);
  EXPECT_NEAR(*Of(other, &Wear::rate).lower * 3e13 / *Of(fit, &Wear::rate).lower, 1, 1e-3);
  EXPECT_NEAR(*Of(other, &Wear::gauge_sd).upper * 1e6 / *Of(fit, &Wear::gauge_sd).upper, 1, 1e-3);
}

TEST(FitWear, GivesLargeRecordsTheIntervalsThatAFullProfileWould) {
  // One more reading takes the records past the size at which profiles are cut short.
  WearStudy study = RandomRateStudy();
  study.readings = 2'000;
  study.lives = 10;
  const Lives lives = Simulate(study, 6);
  const Lives more = Changed(lives, [](Life& life, std::vector<Reading>& readings) {
    if (life.unit == 0) readings.push_back({readings.back().age + 1, readings.back().value - 0.3});
  });
  const WearFit full = Fit(lives, {.form = study.form}).value();
  const WearFit cut = Fit(more, {.form = study.form}).value();
  for (const WearEstimate& estimate : full.estimates) {
    const double width = *estimate.upper - *estimate.lower;
    EXPECT_NEAR(*Of(cut, estimate.parameter).lower, *estimate.lower, 0.03 * width);
    EXPECT_NEAR(*Of(cut, estimate.parameter).upper, *estimate.upper, 0.03 * width);
  }
}

TEST(FitWear, SaysThatOneReadingOfEachUnitCannotTellTheNoisesApart) {
  Random random(7);
  Lives lives;
  for (int unit = 0; unit < 30; ++unit)
    lives.Add({.unit = unit}, std::vector<Reading>{{5, 10 + random.Normal()}});
  const WearFit fit = Fit(lives, {.form = Form::kRandomRate, .start = 0}).value();
  EXPECT_TRUE(Of(fit, &Wear::rate).identified);
  for (const Parameter sd : {&Wear::rate_sd, &Wear::diffusion, &Wear::gauge_sd}) {
    EXPECT_FALSE(Of(fit, sd).identified);
  }
  EXPECT_THAT(Refusal(lives), HasSubstr("start: is needed"));
}

TEST(FitWear, WidensTheModelUntilOneMoreUnitIsCovered) {
  WearStudy study = RandomRateStudy();
  study.lives = 5;
  // The chance that a new unit's rate is within 1.645 of the model's standard deviations.
  const auto covered = [&](const Wear& wear) {
    const auto below = [&](double z) {
      return std::erfc((study.truth.rate - wear.rate - z * wear.rate_sd) / study.truth.rate_sd /
                       std::sqrt(2)) /
             2;
    };
    return below(1.645) - below(-1.645);
  };
  constexpr int kFits = 40;
  double plain = 0;
  double widened = 0;
  for (int seed = 0; seed < kFits; ++seed) {
    const WearFit fit = Fit(Simulate(study, seed), {.form = study.form}).value();
    plain += covered(fit.wear) / kFits;
    widened += covered(fit.widened) / kFits;
  }
  EXPECT_LT(plain, 0.8);
  EXPECT_NEAR(widened, 0.9, 0.05);
}

TEST(FitWear, AllowsForTheSpreadOfRatesThatYoungUnitsCannotShow) {
  WearStudy study = DriftStudy();
  study.readings = 4;
  study.truth.rate_sd = 0.06;
  constexpr double kLife = 200;
  for (int seed = 0; seed < 10; ++seed) {
    const WearFit fit = Fit(Simulate(study, seed), {.limit = 1 + 0.5 * kLife}).value();
    EXPECT_NE(fit.form, Form::kDrift);
    EXPECT_GT(fit.widened.VarianceAt(kLife), 0.7 * study.truth.VarianceAt(kLife));
  }
}

TEST(FitWear, DoesNotTakeWeakRecordsOfARandomRateForADrift) {
  WearStudy study = RandomRateStudy();
  study.lives = study.readings = 5;
  EXPECT_LT(Choices(study, 30)[Form::kDrift], 0.1);
}

TEST(FitWear, RefusesWearThatSpeedsUpAsNoFormDoes) {
  for (const int count : {10, 30}) {
    for (const double direction : {1, -1}) {
      Random random(14);
      Lives lives;
      for (int unit = 0; unit < count; ++unit) {
        const double pace = direction * (0.03 + 0.003 * random.Normal());
        std::vector<Reading> readings = {{0, -1}};
        for (int year = 1; year <= 10; ++year) {
          readings.push_back({1.0 * year, pace * year * year - 1 + 0.03 * random.Normal()});
        }
        lives.Add({.unit = unit}, readings);
      }
      EXPECT_THAT(Refusal(lives), HasSubstr("no form of wear suits"));
      EXPECT_NE(Fit(lives, {.form = Form::kDrift}).value().misfit, "");
    }
  }
}

TEST(FitWear, RefusesALimitThatTheValuesDoNotApproachHoweverWeakTheTrend) {
  const Lives lives = Simulate({Form::kDrift, {.gauge_sd = 1, .start = 10}, 10, 8}, 15);
  const WearFit fit = Fit(lives, {.form = Form::kDrift}).value();
  ASSERT_FALSE(Of(fit, &Wear::rate).identified);
  EXPECT_THAT(Refusal(lives, {.form = Form::kDrift, .limit = fit.wear.rate > 0 ? 5 : 15}),
              HasSubstr("no wear towards it"));
}

TEST(FitWear, TakesTheStartFromRenewedLivesWhenTheOthersWereInService) {
  WearStudy study = RandomRateStudy();
  study.lives = 40;
  const auto first_seen_at = [&](int reading) {
    return Fit(Changed(Simulate(study, 8),
                       [&](Life& life, std::vector<Reading>& readings) {
                         life.age_known = life.renewed = life.unit % 4 == 0;
                         if (life.renewed) return;
                         readings.erase(readings.begin(), readings.begin() + reading);
                         const double seen = readings.front().age;
                         for (Reading& later : readings) later.age -= seen;
                       }),
               {.form = study.form})
        .value();
  };
  EXPECT_TRUE(first_seen_at(0).started.first_seen_new);
  const WearFit fit = first_seen_at(5);
  EXPECT_FALSE(fit.started.first_seen_new);
  EXPECT_NEAR(fit.wear.start, study.truth.start, 0.2);
}

TEST(FitWear, DoesNotTakeTheFirstReadingOfALoneLifeAsExact) {
  WearStudy study = {Form::kDrift, {.rate = 0.1, .gauge_sd = 1, .start = 10}, 1, 100};
  const Lives lives =
      Changed(Simulate(study, 13), [](Life&, auto& readings) { readings[0].value = 12; });
  EXPECT_NEAR(Fit(lives, {.form = study.form})->wear.rate, 0.1, 0.01);
}

TEST(FitWear, FitsReadingsThatLieExactlyOnALine) {
  const WearFit fit =
      Fit(Changed(Simulate(DriftStudy(), 9), [](Life&, std::vector<Reading>& readings) {
        for (Reading& reading : readings) reading.value = 1 + 2 * reading.age;
      })).value();
  EXPECT_NEAR(fit.wear.rate, 2, 1e-6);
  EXPECT_LT(fit.widened.VarianceAt(10), 1e-8);
}

TEST(FitWear, TellsAMistypedReadingFromARenewalThatIsNotMarked) {
  const auto raised = [](int count) {
    return Changed(Simulate(RandomRateStudy(), 10),
                   [=](Life& life, std::vector<Reading>& readings) {
                     for (int i = 8; i < 8 + count && life.unit == 3; ++i)
                       readings[i] = {readings[i].age, readings[i].value + 3, 90 + i};
                   });
  };
  EXPECT_FALSE(FindUnmarkedRenewal(raised(1)));
  EXPECT_EQ(Fit(raised(1))->outliers.at(0).reading.line, 98);
  EXPECT_EQ(FindUnmarkedRenewal(raised(4)).value().line, 98);
  EXPECT_THAT(Fit(raised(0))->outliers, testing::IsEmpty());
}

TEST(FitWear, RefusesWhatContradictsTheReadings) {
  const Lives lives = Simulate(RandomRateStudy(), 11);
  EXPECT_THAT(Refusal(lives, {.limit = 12}), HasSubstr("never reached, since the values fall"));
  EXPECT_THAT(Refusal(lives, {.start = 10, .gauge_sd = 0}), HasSubstr("gauge_sd: cannot be 0"));
  EXPECT_THAT(Refusal(Changed(lives, [](Life&, auto& readings) { readings.back().value = -1; }),
                      {.form = Form::kPowerLaw}),
              HasSubstr("needs readings above 0"));
  EXPECT_THAT(Refusal(Changed(lives, [](Life&, auto& readings) { readings.resize(1); })),
              HasSubstr("no wear shows"));
}

TEST(FitWear, StopsWhenCancelled) {
  const std::stop_source stop;
  stop.request_stop();
  Budget budget({}, stop.get_token());
  EXPECT_TRUE(absl::IsCancelled(FitWear(Simulate(PowerLawStudy(), 12), {}, budget).status()));
}

}  // namespace
}  // namespace fettle::fit
