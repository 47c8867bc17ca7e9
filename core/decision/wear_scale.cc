#include "core/decision/wear_scale.h"

#include <array>
#include <numeric>

#include "core/base/tally.h"

namespace fettle::decision {
namespace {

constexpr std::uint64_t kSeed = 0x3ea2;
constexpr std::size_t kFewestLives = 32;
constexpr std::size_t kFewestOfEachStart = 8;
constexpr std::size_t kEnoughSightings = 100'000;
constexpr double kLongLife = 0.95;
constexpr double kWeightLeft = 0.05;

// A gauge's thresholds span the readings between these quantiles, and somewhat more.
constexpr double kLowLevel = 0.005;
constexpr double kHighLevel = 0.995;
constexpr double kHeadroom = 1.25;

// In standard errors: a trend that chance does not give.
constexpr double kClearTrend = 4;

// What goes with wear, the most telling first. The first two do not depend on where a life began.
enum Omen { kFailureAhead, kCostAhead, kAge, kOmens };

struct Sighting {
  double seen;
  int life;
  std::array<float, kOmens> omens;
};

// The life goes on past its sightings, to learn what follows the last of them.
void WatchLife(const Outline& outline, int inspection, int length, Asset& asset, Random& random,
               const Halted& halted, std::vector<Sighting>& sightings) {
  const int life = sightings.empty() ? 0 : sightings.back().life + 1;
  const std::size_t first = sightings.size();
  std::vector<double> costs;
  for (int age = 0; age < 2 * length && !asset.failed() && !HaltedAt(age, halted); ++age) {
    asset.Move(*outline.idle, random);
    const Costs paid = asset.Pay(outline.Plain(*outline.idle));
    costs.push_back(paid.action + paid.running);
    if (age < length && !asset.alarmed()) sightings.push_back({asset.Look(inspection), life});
  }
  if (costs.empty()) return;
  const double fading = 2.0 / (length + 2);
  double failure = asset.failed() ? 1 : 0;
  double cost = costs.back();
  for (std::size_t age = costs.size(); age-- > 0; failure *= 1 - fading) {
    cost += fading * (costs[age] - cost);
    if (first + age >= sightings.size()) continue;
    sightings[first + age].omens = {static_cast<float>(failure), static_cast<float>(cost),
                                    static_cast<float>(age)};
  }
}

// Sorted by what was seen.
std::vector<Sighting> Watch(const Process& process, int inspection, std::span<const Lives> starts,
                            const Halted& halted) {
  const Outline& outline = process.outline();
  int length = 2;
  for (const Lives& lives : starts) {
    length = std::max(
        length, lives.Quantile(kLongLife).value_or(outline.StepsToWeigh(kWeightLeft, kMaxSteps)));
  }
  const std::size_t fewest = std::max(kFewestOfEachStart, kFewestLives / starts.size());
  const std::size_t enough = kEnoughSightings / starts.size();
  const std::unique_ptr<Asset> asset = process.NewAsset();
  std::vector<Sighting> sightings;
  std::uint64_t stream = 0;
  for (const Lives& lives : starts) {
    const std::size_t before = sightings.size();
    for (std::size_t life = 0; life < enough && !halted(); ++life) {
      if (life >= fewest && sightings.size() - before >= enough) break;
      Random random(kSeed, stream++);
      lives.Begin(*asset, random);
      WatchLife(outline, inspection, length, *asset, random, halted, sightings);
    }
  }
  std::ranges::sort(sightings, {}, &Sighting::seen);
  return sightings;
}

// How clearly the omen rises along `sorted`, in standard errors over the lives. It goes by ranks,
// which runaway readings do not sway.
double Trend(const std::vector<Sighting>& sorted, Omen omen) {
  if (sorted.empty()) return 0;
  Tally all;
  for (const Sighting& sighting : sorted) all.Add(sighting.omens[omen]);
  std::vector<double> by_life(std::ranges::max(sorted, {}, &Sighting::life).life + 1);
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::find_if(first + 1, sorted.end(),
                                  [&](const Sighting& next) { return next.seen != first->seen; });
    const auto rank = static_cast<double>((first - sorted.begin()) - (sorted.end() - end));
    for (; first != end; ++first) by_life[first->life] += rank * (first->omens[omen] - all.mean());
  }
  Tally trend;
  for (const double part : by_life) trend.Add(part);
  const double clearness = trend.mean() / trend.standard_error();
  return std::isnan(clearness) ? 0 : clearness;
}

// Of readings, or of results that are bands of one.
void SetSign(const std::vector<Sighting>& sorted, WearScale& scale) {
  for (const Omen omen : {kFailureAhead, kCostAhead, kAge}) {
    const double trend = Trend(sorted, omen);
    scale.sign = trend < 0 ? -1 : 1;
    scale.clear = std::abs(trend) > kClearTrend;
    if (scale.clear) return;
  }
}

// Round numbers, so that a threshold can be written down. `sorted` rises as seen.
void SetRungs(const std::vector<Sighting>& sorted, WearScale& scale) {
  if (sorted.empty()) return;
  const auto at = [&](double level) {
    if (scale.sign < 0) level = 1 - level;
    return scale.Wear(sorted[static_cast<std::size_t>(level * sorted.size())].seen);
  };
  const double low = at(kLowLevel);
  const double span = kHeadroom * (at(kHighLevel) - low);
  if (!std::isnormal(span)) return;
  const double finest = (WearScale::kMostRungs - 1) / span;
  const double decade = std::pow(10, std::floor(std::log10(finest)));
  scale.rungs_per_unit = decade * (finest >= 5 * decade ? 5 : finest >= 2 * decade ? 2 : 1);
  scale.first_rung = std::floor(low * scale.rungs_per_unit);
  scale.rungs = static_cast<int>(span * scale.rungs_per_unit) + 1;
}

// A result that no working asset shows comes last.
std::vector<int> RanksBy(Omen omen, const std::vector<Sighting>& sightings, std::size_t results) {
  std::vector<Tally> tallies(results);
  for (const Sighting& sighting : sightings) {
    if (std::isfinite(sighting.omens[omen]))
      tallies[static_cast<int>(sighting.seen)].Add(sighting.omens[omen]);
  }
  std::vector<int> order(results);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int result) {
    return std::pair(tallies[result].count() == 0, tallies[result].mean());
  });
  std::vector<int> ranks(results);
  for (int rank = 0; rank < results; ++rank) ranks[order[rank]] = rank;
  return ranks;
}

// Of results that have no order of their own.
void SetRanks(const std::vector<Sighting>& sightings, WearScale& scale) {
  const std::size_t results = scale.probe->results.size();
  for (const Omen omen : {kFailureAhead, kCostAhead, kAge}) {
    scale.ranks = RanksBy(omen, sightings, results);
    std::vector<Sighting> ranked = sightings;
    for (Sighting& sighting : ranked) sighting.seen = scale.Wear(sighting.seen);
    std::ranges::sort(ranked, {}, &Sighting::seen);
    // An order that was chosen to rise does so a little by chance.
    scale.clear = Trend(ranked, omen) > kClearTrend + std::sqrt(results) - 1;
    if (scale.clear) return;
  }
}

}  // namespace

WearScale FindWearScale(const Process& process, const Outline::Probe& probe,
                        std::span<const Lives> starts, const Halted& halted) {
  const std::vector<Sighting> sightings = Watch(process, probe.step.inspection, starts, halted);
  WearScale scale = {.probe = &probe};
  const int results = static_cast<int>(probe.results.size());
  if (results == 0) {
    SetSign(sightings, scale);
    SetRungs(sightings, scale);
    return scale;
  }
  if (probe.ordered) {
    SetSign(sightings, scale);
    for (int result = 0; result < results; ++result)
      scale.ranks.push_back(scale.sign > 0 ? result : results - 1 - result);
  } else {
    SetRanks(sightings, scale);
  }
  // A lone result meets the only threshold.
  scale.first_rung = results > 1 ? 1 : 0;
  scale.rungs = std::max(1, results - 1);
  return scale;
}

}  // namespace fettle::decision
