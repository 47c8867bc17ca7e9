#include "core/fit/wear_start.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/tally.h"

namespace fettle::fit {
namespace {

// Calls `visit(earlier, later)` for successive readings of a life at different ages.
template <typename Visit>
void ForEachStep(const Lives& lives, const Visit& visit) {
  for (const Life& life : lives.all()) {
    const std::span<const Reading> readings = lives.of(life);
    for (int i = 1; i < life.count; ++i) {
      if (readings[i].age > readings[i - 1].age) visit(readings[i - 1], readings[i]);
    }
  }
}

double MedianRate(const Lives& lives) {
  std::vector<double> rates;
  ForEachStep(lives, [&](const Reading& a, const Reading& b) {
    rates.push_back((b.value - a.value) / (b.age - a.age));
  });
  return Median(std::move(rates));
}

double Range(const Lives& lives) {
  const auto [least, most] = std::ranges::minmax(lives.readings(), {}, &Reading::value);
  return most.value - least.value;
}

bool WereNewWhenFirstSeen(const Lives& lives, std::optional<double> given) {
  std::vector<double> firsts;
  for (const Life& life : lives.all()) {
    if (!life.age_known) firsts.push_back(lives.of(life).front().value);
  }
  if (firsts.empty()) return false;
  if (given) return std::ranges::count(firsts, *given) == std::ssize(firsts);
  if (std::ssize(firsts) == lives.size()) return true;

  const double rate = MedianRate(lives);
  Tally renewed;
  for (const Life& life : lives.all()) {
    const Reading& first = lives.of(life).front();
    if (life.age_known) renewed.Add(first.value - rate * first.age);
  }
  Tally misses;
  for (const double first : firsts) misses.Add(std::pow(first - renewed.mean(), 2));
  const double spread =
      renewed.count() < 5 ? 0 : renewed.standard_error() * std::sqrt(renewed.count());
  return std::sqrt(misses.mean()) <= std::max(0.1 * Range(lives), 1.5 * spread);
}

// The value of every reading at age 0, if enough lives have one to tell that it is no accident.
std::optional<double> SharedStart(const Lives& lives, bool all_new, std::optional<double> given) {
  std::optional<double> shared = given;
  int sharing = 0;
  int starts = 0;
  for (const Life& life : lives.all()) {
    if (!life.age_known && !all_new) continue;
    ++starts;
    sharing += lives.of(life).front().age == 0 ? 1 : 0;
    for (const Reading& reading : lives.of(life)) {
      if (reading.age > 0) break;
      if (shared.value_or(reading.value) != reading.value) return std::nullopt;
      shared = reading.value;
    }
  }
  return given || sharing >= std::min(3, (starts + 1) / 2) ? shared : std::nullopt;
}

}  // namespace

Started SettleStart(const Lives& lives, std::optional<double> given) {
  Started started = {.first_seen_new = WereNewWhenFirstSeen(lives, given)};
  const std::optional<double> shared = SharedStart(lives, started.first_seen_new, given);
  started.start = given ? given : shared;
  // One life shares its first reading with none, so that has an error like any other. It is the
  // best guess of the start, but says only where this life was. A 0 is a count from the start.
  const bool lone =
      !given && shared.value_or(0) != 0 &&
      (started.first_seen_new ? lives.size()
                              : std::ranges::count_if(lives.all(), &Life::age_known)) == 1;
  for (Life life : lives.all()) {
    life.age_known = !lone && (life.age_known || started.first_seen_new);
    std::span<const Reading> readings = lives.of(life);
    while (shared && life.age_known && !readings.empty() && readings.front().age == 0) {
      readings = readings.subspan(1);
    }
    if (life.age_known || readings.size() > 1) started.lives.Add(life, readings);
  }
  return started;
}

std::optional<Reading> FindUnmarkedRenewal(const Lives& lives) {
  // Medians, which the renewals themselves do not move.
  const double rate = MedianRate(lives);
  if (rate == 0) return std::nullopt;
  std::vector<double> surprises;
  ForEachStep(lives, [&](const Reading& a, const Reading& b) {
    surprises.push_back(std::abs(b.value - a.value - rate * (b.age - a.age)));
  });
  const double least_fall = std::max(12 * Median(std::move(surprises)), 0.4 * Range(lives));
  const double direction = std::copysign(1.0, rate);
  for (const Life& life : lives.all()) {
    const std::span<const Reading> readings = lives.of(life);
    const auto fall = [&](int from, int to) {
      return direction * (readings[from].value - readings[to].value);
    };
    // One mistyped reading differs from both of its neighbours.
    for (int i = 2; i + 1 < life.count; ++i) {
      if (fall(i - 1, i) > least_fall && fall(i - 2, i) > least_fall / 2 &&
          fall(i - 1, i + 1) > least_fall / 2) {
        return readings[i];
      }
    }
  }
  return std::nullopt;
}

}  // namespace fettle::fit
