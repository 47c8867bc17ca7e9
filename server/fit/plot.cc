#include "server/fit/plot.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/gaussian/normal.h"

namespace fettle::server {
namespace {

constexpr int kMostLives = 60;
constexpr int kMostPoints = 60;
constexpr int kAgeBins = 20;

fit::Lives Thinned(const fit::Lives& lives) {
  fit::Lives some;
  const int count = std::min(lives.size(), kMostLives);
  for (std::int64_t i = 0; i < count; ++i) {
    const fit::Life& life = lives.all()[i * lives.size() / count];
    some.Add(life, lives.of(life));
  }
  return some.Sample(kMostLives * kMostPoints, kMostPoints - 1);  // One is kept for the start.
}

// The age at which the mean unit has this value, as a life of unknown age is drawn.
double AgeAt(double value, const fit::Wear& wear, double oldest) {
  const double age = (wear.Linear(value) - wear.Linear(wear.start)) / wear.rate;
  return age > 0 ? std::min(age, oldest) : 0;
}

}  // namespace

FitLines PlotWear(const fit::WearFit& fit, const fit::Wear& wear,
                  std::span<const std::string> units) {
  const fit::Lives lives = Thinned(fit.started.lives);
  double oldest = std::clamp(fit.life, lives.greatest_age(), 2 * lives.greatest_age());
  FitLines lines;
  for (const fit::Life& life : lives.all()) {
    FitSeries& series = lines.observed.emplace_back(FitSeries{.name = units[life.unit]});
    const fit::Reading& first = lives.of(life).front();
    const double shift =
        life.age_known ? 0 : AgeAt(first.value, wear, 20 * lives.greatest_age()) - first.age;
    if (fit.started.start && life.age_known && first.age > 0) series.Add(0, *fit.started.start);
    for (const fit::Reading& reading : lives.of(life))
      series.Add(reading.age + shift, reading.value);
    oldest = std::max(oldest, series.ages.back());
  }

  // A power law's band may leave for infinity, so it is held near the readings.
  const auto [least, most] =
      std::ranges::minmax(fit.started.lives.readings(), {}, &fit::Reading::value);
  const double reach = (most.value - least.value) * oldest / lives.greatest_age() / 2;
  const auto measured = [&](double linear) {
    if (wear.reference == 0) return linear;
    return std::min(wear.Measured(linear), std::max(most.value, wear.start) + reach);
  };
  lines.fitted = {{.name = "lower"}, {.name = "median"}, {.name = "upper"}};
  for (int point = 0; point < kMostPoints; ++point) {
    const double age = oldest * point / (kMostPoints - 1);
    const double mean = wear.Linear(wear.start) + wear.rate * age;
    for (const int side : {-1, 0, 1}) {
      const double z = side * NormalQuantile(0.95);
      const double spread = measured(mean + z * std::sqrt(wear.VarianceAt(age))) - measured(mean);
      lines.fitted[side + 1].Add(age,
                                 measured(mean) + side * std::hypot(spread, z * wear.gauge_sd));
    }
  }
  return lines;
}

FitLines PlotRatings(const fit::Lives& lives, const fit::Chain& chain, double step,
                     std::span<const std::string> ratings) {
  struct Bin {
    double count = 0;
    double ages = 0;
    double renewed = 0;
    std::vector<double> shown;
  };
  std::vector<Bin> bins(kAgeBins + 1, {.shown = std::vector<double>(ratings.size())});
  for (const fit::Life& life : lives.all()) {
    for (const fit::Reading& reading : lives.of(life)) {
      Bin& bin = bins[std::lround(reading.age / lives.greatest_age() * kAgeBins)];
      ++bin.count;
      bin.ages += reading.age;
      bin.renewed += life.renewed ? 1 : 0;
      ++bin.shown[static_cast<int>(reading.value)];
    }
  }

  FitLines lines;
  for (const std::string& rating : ratings) lines.observed.push_back({.name = rating});
  lines.fitted = lines.observed;
  for (const Bin& bin : bins) {
    if (bin.count == 0) continue;
    const double age = bin.ages / bin.count;
    const double steps = std::min(age / step, 1e9);
    const double renewed = bin.renewed / bin.count;
    const fit::Table before = fit::Product(fit::Product({{1 - renewed, renewed}}, chain.starts),
                                           fit::Power(chain.moves, static_cast<int>(steps)));
    const fit::Point early = fit::Product(before, chain.shows).front();
    const fit::Point late = fit::Product(fit::Product(before, chain.moves), chain.shows).front();
    for (int i = 0; i < std::ssize(ratings); ++i) {
      lines.observed[i].Add(age, bin.shown[i] / bin.count);
      lines.fitted[i].Add(age, std::lerp(early[i], late[i], steps - std::floor(steps)));
    }
  }
  return lines;
}

}  // namespace fettle::server
