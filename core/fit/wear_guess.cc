#include "core/fit/wear_guess.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace fettle::fit {
namespace {

class WeightedSpread {
 public:
  void Add(double sample, double weight = 1) {
    if (!(weight > 0)) return;
    weight_ += weight;
    const double gap = sample - mean_;
    mean_ += gap * weight / weight_;
    squares_ += weight * gap * (sample - mean_);
  }

  double weight() const { return weight_; }
  double mean() const { return mean_; }
  double variance() const { return weight_ > 0 ? squares_ / weight_ : 0; }
  double mean_square() const { return variance() + mean_ * mean_; }

 private:
  double weight_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace

Guess GuessWear(const Lives& lives, const Givens& givens, const Wear& scale) {
  WeightedSpread levels, slopes, spans, gaps, rates, steps, repeats;
  std::vector<Reading> points;
  for (const Life& life : lives.all()) {
    points.clear();
    if (givens.start && life.age_known) points.push_back({0, scale.Linear(*givens.start)});
    for (const Reading& reading : lives.of(life)) {
      points.push_back({reading.age, scale.Linear(reading.value)});
      levels.Add(points.back().value);
    }
    slopes.Add(scale.Slope(lives.of(life)[life.count / 2].value));
    const double span = points.back().age - points.front().age;
    const double rate = span > 0 ? (points.back().value - points.front().value) / span : 0;
    spans.Add(points.back().age);
    rates.Add(rate, span * span);
    for (int i = 1; i < std::ssize(points); ++i) {
      const double gap = points[i].age - points[i - 1].age;
      const double step = points[i].value - points[i - 1].value - rate * gap;
      if (gap == 0) repeats.Add(step);
      if (gap > 0) gaps.Add(gap);
      if (gap > 0 && gap < span) steps.Add(step);
    }
  }
  const double span = std::sqrt(spans.mean_square());
  const double gap = gaps.weight() > 0 ? gaps.mean() : span;
  const double per_life = std::max(1.0, span / gap);
  // Lives of two readings lie on their lines, and those of one have none.
  double noise = steps.mean_square();
  if (steps.weight() < 3) noise = rates.variance() * gap * gap;
  if (steps.weight() < 3 && noise == 0) noise = levels.variance() / 10;
  noise = std::max({noise, 1e-12 * levels.variance(), 1e-24 * levels.mean_square()});

  WeightedSpread starts;
  for (const Life& life : lives.all()) {
    const Reading& first = lives.of(life).front();
    if (life.age_known) starts.Add(scale.Linear(first.value) - rates.mean() * first.age);
  }

  Guess guess = {.wear = scale, .small = scale};
  guess.wear.rate = rates.mean();
  guess.wear.rate_sd = std::sqrt(rates.variance() + noise / (span * span * per_life));
  guess.wear.diffusion = std::sqrt(noise / gap);
  guess.wear.gauge_sd = std::sqrt(noise / 2 / slopes.mean_square());
  guess.wear.start = givens.start.value_or(scale.reference > 0 ? scale.reference : starts.mean());
  guess.wear.start_sd = std::sqrt(starts.variance() + noise / per_life);

  guess.small.rate_sd = guess.wear.rate_sd / 10;
  guess.small.diffusion = guess.wear.diffusion / std::max(10.0, per_life);
  guess.small.gauge_sd = guess.wear.gauge_sd / 10;
  if (repeats.mean_square() > 0) {
    guess.small.gauge_sd = std::min(guess.small.gauge_sd,
                                    std::sqrt(repeats.mean_square() / slopes.mean_square()) / 10);
  }
  guess.small.start_sd = guess.wear.start_sd / 10;
  return guess;
}

double ChooseReference(const Lives& lives, const Givens& givens) {
  if (givens.start.value_or(0) > 0) return *givens.start;
  std::vector<double> values;
  for (const Life& life : lives.all()) {
    if (givens.start) {
      values.push_back(lives.of(life)[life.count / 2].value);
    } else if (life.age_known) {
      values.push_back(lives.of(life).front().value);
    }
  }
  return Median(std::move(values));
}

double LogSpread(const Lives& lives) {
  const auto [least, most] = std::ranges::minmax(lives.readings(), {}, &Reading::value);
  return std::log(most.value / least.value);
}

}  // namespace fettle::fit
