#include "core/fit/rating_likelihood.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>

#include "core/fit/log_product.h"

namespace fettle::fit {
namespace {

// Smaller numbers count as 0, which keeps them from turning denormal and their inverses finite.
constexpr double kNegligible = 1e-140;

Table Transposed(Table table) {
  for (int i = 0; i < std::ssize(table); ++i) {
    for (int j = 0; j < i; ++j) std::swap(table[i][j], table[j][i]);
  }
  return table;
}

void Add(std::span<const double> part, double weight, std::span<double> sum) {
  for (int i = 0; i < std::ssize(sum); ++i) sum[i] += weight * part[i];
}

}  // namespace

Chain Chain::Zero(int ratings) {
  const Point row(ratings);
  return {.moves = Table(ratings, row), .shows = Table(ratings, row), .starts = Table(2, row)};
}

Table Product(const Table& a, const Table& b) {
  Table product(a.size(), Point(b.front().size()));
  for (int i = 0; i < std::ssize(a); ++i) {
    for (int k = 0; k < std::ssize(b); ++k) {
      if (std::abs(a[i][k]) > kNegligible) Add(b[k], a[i][k], product[i]);
    }
  }
  return product;
}

Table Power(Table table, int exponent) {
  Table power(table.size(), Point(table.size()));
  for (int i = 0; i < std::ssize(power); ++i) power[i][i] = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) power = Product(power, table);
    table = Product(table, table);
  }
  return power;
}

// A chain laid out for the inner loops, or the derivatives in its chances.
struct RatingLikelihood::Flat {
  Flat(int rating_count, int gaps)
      : ratings(rating_count),
        crossings(gaps * ratings * ratings),
        shown(ratings * ratings),
        starts(2 * ratings) {}

  int stride() const { return 2 * ratings + 1; }  // Of a trail.

  int ratings;
  Point crossings;  // By gap, rating before and rating after.
  Point shown;      // By report and true rating.
  Point starts;
  double log_likelihood = 0;
};

RatingLikelihood::RatingLikelihood(const Lives& lives, double tick, Budget& budget)
    : lives_(lives), budget_(budget), batches_(lives, 16) {
  std::vector<int> positions;
  for (const Life& life : lives.all()) {
    double before = 0;
    for (const Reading& reading : lives.of(life)) {
      const double parts = std::round(reading.age / tick * kPartsOfTick);
      int gap = static_cast<int>(parts - before);
      before = parts;
      // Each different gap costs a matrix, and a long one is as good in whole ticks.
      if (gap > 16 * kPartsOfTick) gap = (gap + kPartsOfTick / 2) / kPartsOfTick * kPartsOfTick;
      if (gap >= std::ssize(positions)) positions.resize(gap + 1, -1);
      if (positions[gap] < 0) {
        positions[gap] = static_cast<int>(gaps_.size());
        gaps_.push_back(gap);
      }
      gap_of_.push_back(positions[gap]);
    }
  }
  most_ticks_ = static_cast<int>(positions.size()) / kPartsOfTick + 1;
}

// `trail` starts with the belief before the readings. It gets, for each, the belief after its gap,
// 1 over its chance, and the belief that it leaves. Returns the logarithm of their chance.
double RatingLikelihood::Forward(int first, int count, const Flat& chain, double* trail) const {
  const int size = chain.ratings;
  LogProduct likelihood;
  for (int t = first; t < first + count; ++t, trail += chain.stride()) {
    const double* crossing = &chain.crossings[gap_of_[t] * size * size];
    const double* shown = &chain.shown[static_cast<int>(lives_.readings()[t].value) * size];
    double* after = trail + size;
    double chance = 0;
    for (int j = 0; j < size; ++j) {
      double sum = 0;
      for (int i = 0; i <= j; ++i) sum += trail[i] * crossing[i * size + j];
      after[j] = sum > kNegligible ? sum : 0;
      chance += after[j] * shown[j];
    }
    likelihood.Multiply(chance);
    const double inverse = after[size] = 1 / chance;
    for (int j = 0; j < size; ++j) trail[chain.stride() + j] = after[j] * shown[j] * inverse;
  }
  return likelihood.log();
}

// `future` is how likely each rating makes the later readings, and is carried back past these.
void RatingLikelihood::Backward(int first, int count, const Flat& chain, const double* trail,
                                double* future, Flat& sums) const {
  const int size = chain.ratings;
  for (int t = first + count - 1; t >= first; --t) {
    const double* before = trail + (t - first) * chain.stride();
    const double* after = before + size;
    const int report = static_cast<int>(lives_.readings()[t].value) * size;
    const double* crossing = &chain.crossings[gap_of_[t] * size * size];
    double* crossed = &sums.crossings[gap_of_[t] * size * size];
    for (int j = 0; j < size; ++j) {
      const double scaled = after[j] > 0 && future[j] > kNegligible ? future[j] * after[size] : 0;
      sums.shown[report + j] += after[j] * scaled;
      future[j] = scaled * chain.shown[report + j];
    }
    for (int i = 0; i < size; ++i) {
      const double belief = before[i];
      double sum = 0;
      for (int j = i; j < size; ++j) {
        crossed[i * size + j] += belief * future[j];
        sum += crossing[i * size + j] * future[j];
      }
      future[i] = sum;
    }
  }
}

// A long life goes in stretches, whose trails are made again on the way back and not kept.
void RatingLikelihood::Smooth(std::span<const Life> lives, const Flat& chain, Flat& sums) const {
  constexpr int kStretch = 256;
  const int size = chain.ratings;
  Point trail((kStretch + 1) * chain.stride());
  Point beliefs;  // Before each stretch.
  for (const Life& life : lives) {
    const int start = life.renewed ? size : 0;
    const int last = (life.count - 1) / kStretch;
    const auto count = [&](int stretch) {
      return std::min(kStretch, life.count - stretch * kStretch);
    };
    const auto forward = [&](int stretch) {
      std::copy_n(&beliefs[stretch * size], size, trail.begin());
      return Forward(life.first + stretch * kStretch, count(stretch), chain, trail.data());
    };
    beliefs.assign(chain.starts.begin() + start, chain.starts.begin() + start + size);
    for (int stretch = 0; stretch < last; ++stretch) {
      if (budget_.Spent()) return;
      sums.log_likelihood += forward(stretch);
      std::copy_n(&trail[kStretch * chain.stride()], size, std::back_inserter(beliefs));
    }
    std::array<double, kMaxRatings> future{};
    future.fill(1);
    for (int stretch = last; stretch >= 0; --stretch) {
      if (budget_.Spent()) return;
      const double log_chance = forward(stretch);
      if (stretch == last) sums.log_likelihood += log_chance;
      Backward(life.first + stretch * kStretch, count(stretch), chain, trail.data(), future.data(),
               sums);
    }
    Add(future, 1, std::span(sums.starts).subspan(start, size));
  }
}

// From the derivatives in each gap's matrix to those in one tick's, by the chain rule in reverse.
Table RatingLikelihood::ThroughPowers(const std::vector<Table>& powers, const Flat& sums) const {
  const int size = sums.ratings;
  const Table zero(size, Point(size));
  std::vector<Table> by_power(powers.size(), zero);
  for (int gap = 0; gap < std::ssize(gaps_); ++gap) {
    const int ticks = gaps_[gap] / kPartsOfTick;
    const double more = static_cast<double>(gaps_[gap] % kPartsOfTick) / kPartsOfTick;
    for (int i = 0; i < size; ++i) {
      const auto row = std::span(sums.crossings).subspan((gap * size + i) * size, size);
      Add(row, 1 - more, by_power[ticks][i]);
      Add(row, more, by_power[ticks + 1][i]);
    }
  }
  Table derivatives = zero;
  const Table back = Transposed(powers[1]);
  for (int n = most_ticks_; n > 0; --n) {
    const Table last = Product(Transposed(powers[n - 1]), by_power[n]);
    const Table earlier = Product(by_power[n], back);
    for (int i = 0; i < size; ++i) {
      Add(last[i], 1, derivatives[i]);
      Add(earlier[i], 1, by_power[n - 1][i]);
    }
  }
  return derivatives;
}

double RatingLikelihood::Evaluate(const Chain& chain, Chain& derivatives) const {
  const int size = static_cast<int>(chain.moves.size());
  derivatives = Chain::Zero(size);
  if (budget_.Spent()) return std::numeric_limits<double>::quiet_NaN();
  std::vector<Table> powers = {Power(chain.moves, 0)};
  for (int n = 0; n < most_ticks_; ++n) powers.push_back(Product(powers.back(), chain.moves));

  Flat total(size, static_cast<int>(gaps_.size()));
  Flat flat = total;
  for (int i = 0; i < size; ++i) {
    for (int gap = 0; gap < std::ssize(gaps_); ++gap) {
      const int ticks = gaps_[gap] / kPartsOfTick;
      const double more = static_cast<double>(gaps_[gap] % kPartsOfTick) / kPartsOfTick;
      const auto row = std::span(flat.crossings).subspan((gap * size + i) * size, size);
      Add(powers[ticks][i], 1 - more, row);
      Add(powers[ticks + 1][i], more, row);
    }
    for (int j = 0; j < size; ++j) flat.shown[j * size + i] = chain.shows[i][j];
    for (const int kind : {0, 1}) flat.starts[kind * size + i] = chain.starts[kind][i];
  }

  std::vector<Flat> parts(batches_.size(), total);
  batches_.Run(budget_, [&](int batch, int first, int end) {
    Smooth(lives_.all().subspan(first, end - first), flat, parts[batch]);
  });
  for (const Flat& part : parts) {
    Add(part.crossings, 1, total.crossings);
    Add(part.shown, 1, total.shown);
    Add(part.starts, 1, total.starts);
    total.log_likelihood += part.log_likelihood;
  }

  derivatives.moves = ThroughPowers(powers, total);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) derivatives.shows[i][j] = total.shown[j * size + i];
    for (const int kind : {0, 1}) derivatives.starts[kind][i] = total.starts[kind * size + i];
  }
  return budget_.Spent() ? std::numeric_limits<double>::quiet_NaN() : total.log_likelihood;
}

}  // namespace fettle::fit
