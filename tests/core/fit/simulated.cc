#include "tests/core/fit/simulated.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/base/tally.h"

namespace fettle::fit {
namespace {

bool Covers(const Estimate& estimate, double truth) {
  return estimate.lower.value_or(truth) <= truth && truth <= estimate.upper.value_or(truth);
}

// Where dx = (x / reference)^exponent dz leads in a change of z, by Runge and Kutta's rule.
double Advance(const Wear& wear, double x, double change) {
  if (wear.reference == 0) return x + change;
  constexpr int kParts = 4;
  const auto slope = [&](double at) {
    return change / kParts * std::pow(at / wear.reference, wear.exponent);
  };
  for (int part = 0; part < kParts; ++part) {
    const double a = slope(x);
    const double b = slope(x + a / 2);
    const double c = slope(x + b / 2);
    x += (a + 2 * b + 2 * c + slope(x + c)) / 6;
  }
  return x;
}

}  // namespace

WearStudy DriftStudy() {
  return {Form::kDrift, {.rate = 0.5, .diffusion = 0.2, .gauge_sd = 0.15, .start = 1}, 15, 12};
}

WearStudy RandomRateStudy() {
  return {Form::kRandomRate,
          {.rate = -0.3,
           .rate_sd = 0.08,
           .diffusion = 0.08,
           .gauge_sd = 0.1,
           .start = 10,
           .start_sd = 0.2},
          15,
          12};
}

WearStudy PowerLawStudy() {
  return {Form::kPowerLaw,
          {.rate = 0.03,
           .rate_sd = 0.005,
           .diffusion = 0.005,
           .gauge_sd = 0.01,
           .start = 1,
           .exponent = 2,
           .reference = 1},
          15,
          12};
}

Lives Simulate(const WearStudy& study, std::uint64_t seed) {
  const Wear& wear = study.truth;
  Random random(seed);
  Lives lives;
  for (int unit = 0; unit < study.lives; ++unit) {
    double condition = Advance(wear, wear.start, wear.start_sd * random.Normal());
    const double rate = wear.rate + wear.rate_sd * random.Normal();
    // A start that does not vary is stated, and not measured.
    std::vector<Reading> readings = {
        {0, condition + (wear.start_sd > 0 ? wear.gauge_sd * random.Normal() : 0)}};
    while (std::ssize(readings) < study.readings) {
      const double gap = 0.5 + random.Uniform();
      condition =
          Advance(wear, condition, rate * gap + wear.diffusion * std::sqrt(gap) * random.Normal());
      readings.push_back({readings.back().age + gap, condition + wear.gauge_sd * random.Normal()});
    }
    lives.Add({.unit = unit}, readings);
  }
  return lives;
}

std::vector<std::pair<Parameter, double>> Coverage(const WearStudy& study, int fits) {
  std::vector<std::pair<Parameter, double>> shares;
  Budget budget({.threads = 1}, {});
  for (int seed = 0; seed < fits; ++seed) {
    const WearFit fit = FitWear(Simulate(study, seed), {.form = study.form}, budget).value();
    int position = 0;
    for (const WearEstimate& estimate : fit.estimates) {
      if (estimate.fixed) continue;
      if (seed == 0) shares.emplace_back(estimate.parameter, 0);
      Wear truth = study.truth;
      // The fit states the rate and the spreads at a reference of its own.
      if (truth.reference > 0) {
        for (const Parameter scaled :
             {&Wear::rate, &Wear::rate_sd, &Wear::diffusion, &Wear::start_sd}) {
          truth.*scaled /= truth.Slope(fit.wear.reference);
        }
      }
      shares[position++].second += Covers(estimate, truth.*estimate.parameter) ? 1.0 / fits : 0;
    }
  }
  return shares;
}

std::map<std::optional<Form>, double> Choices(const WearStudy& study, int fits) {
  std::map<std::optional<Form>, double> shares;
  Budget budget({.threads = 1}, {});
  for (int seed = 0; seed < fits; ++seed) {
    const absl::StatusOr<WearFit> fit = FitWear(Simulate(study, seed), {}, budget);
    shares[fit.ok() ? std::optional(fit->form) : std::nullopt] += 1.0 / fits;
  }
  return shares;
}

Chain Ladder(int ratings, double wear, double error) {
  Chain chain = Chain::Zero(ratings);
  for (int i = 0; i < ratings; ++i) {
    const int worse = std::min(i + 1, ratings - 1);
    chain.moves[i][i] = 1 - wear;
    chain.moves[i][worse] += wear;
    chain.shows[i][i] = 1 - 2 * error;
    chain.shows[i][worse] += error;
    chain.shows[i][std::max(i - 1, 0)] += error;
  }
  chain.starts[0][0] = 0.7;
  chain.starts[0][1] = 0.3;
  chain.starts[1][0] = 1;
  return chain;
}

Lives Simulate(const RatingStudy& study, std::uint64_t seed) {
  Random random(seed);
  Lives lives;
  for (int unit = 0; unit < study.lives; ++unit) {
    int rating = DrawPosition(study.truth.starts[unit % 2], random.Uniform());
    std::vector<Reading> readings;
    for (int ticks = 0; std::ssize(readings) < study.readings;) {
      readings.push_back(
          {static_cast<double>(ticks) / study.ticks_in_step,
           static_cast<double>(DrawPosition(study.truth.shows[rating], random.Uniform()))});
      for (int gap = random.Below(study.longest_gap); gap >= 0; --gap, ++ticks) {
        rating = DrawPosition(study.truth.moves[rating], random.Uniform());
      }
    }
    lives.Add({.unit = unit, .renewed = unit % 2 == 1}, readings);
  }
  return lives;
}

RatingCoverage Coverage(const RatingStudy& study, int fits, bool trusts_reports) {
  const int ratings = static_cast<int>(study.truth.moves.size());
  const Table moves = Power(study.truth.moves, study.ticks_in_step);
  Tally stays, reports, all;
  Budget budget({.threads = 1}, {});
  for (int seed = 0; seed < fits; ++seed) {
    const RatingFit fit = FitRatings(Simulate(study, seed),
                                     {.ratings = ratings, .trusts_reports = trusts_reports}, budget)
                              .value();
    const auto count = [&](const EstimateTable& estimates, const Table& truth, Tally& diagonal) {
      for (int i = 0; i < ratings; ++i) {
        for (int j = 0; j < ratings; ++j) {
          if (estimates[i][j].fixed) continue;
          const double covered = Covers(estimates[i][j], truth[i][j]) ? 1 : 0;
          all.Add(covered);
          if (i == j) diagonal.Add(covered);
        }
      }
    };
    count(fit.moves, moves, stays);
    count(fit.shows, study.truth.shows, reports);
  }
  return {.moves = stays.mean(), .shows = reports.mean(), .all = all.mean()};
}

}  // namespace fettle::fit
