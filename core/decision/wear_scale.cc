#include "core/decision/wear_scale.h"

#include <numeric>

#include "core/base/tally.h"

namespace fettle::decision {
namespace {

constexpr std::uint64_t kSeed = 0x3ea2;
constexpr int kFewestLives = 32;
constexpr std::size_t kEnoughSightings = 100'000;
constexpr double kLongLife = 0.95;
constexpr double kWeightLeft = 0.05;

// A gauge's thresholds span the readings between these quantiles, and somewhat more.
constexpr double kLowLevel = 0.005;
constexpr double kHighLevel = 0.995;
constexpr double kHeadroom = 1.25;

struct Sighting {
  double seen;
  double life_spent;
};

std::vector<Sighting> Watch(const Process& process, int inspection, const Lives& lives,
                            const Halted& halted) {
  const Outline& outline = process.outline();
  const int length =
      std::max(2, lives.Quantile(kLongLife).value_or(outline.StepsToWeigh(kWeightLeft, kMaxSteps)));
  const std::unique_ptr<Asset> asset = process.NewAsset();
  std::vector<Sighting> sightings;
  for (std::size_t life = 0; life < kEnoughSightings && !halted(); ++life) {
    if (life >= kFewestLives && sightings.size() >= kEnoughSightings) break;
    Random random(kSeed, life);
    asset->Start(random);
    const std::size_t first = sightings.size();
    int age = 0;
    while (age < length && !asset->failed() && !HaltedAt(age, halted)) {
      asset->Move(*outline.idle, random);
      ++age;
      if (!asset->alarmed()) sightings.push_back({asset->Look(inspection), 1.0 * age});
    }
    for (std::size_t i = first; i < sightings.size(); ++i)
      sightings[i].life_spent /= asset->failed() ? age : 2 * age;
  }
  return sightings;
}

// Whether more is seen later, judged by ranks, which runaway readings do not sway. It sorts them.
bool Rises(std::vector<Sighting>& sightings) {
  std::ranges::sort(sightings, {}, &Sighting::seen);
  Tally life_spent;
  for (const Sighting& sighting : sightings) life_spent.Add(sighting.life_spent);
  double trend = 0;
  for (auto first = sightings.begin(); first != sightings.end();) {
    const auto end =
        std::ranges::upper_bound(first, sightings.end(), first->seen, {}, &Sighting::seen);
    const auto rank = static_cast<double>((first - sightings.begin()) + (end - sightings.begin()));
    for (; first != end; ++first) trend += rank * (first->life_spent - life_spent.mean());
  }
  return trend >= 0;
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
std::vector<int> OrderByLifeSpent(const std::vector<Sighting>& sightings, std::vector<int> order) {
  std::vector<Tally> spent(order.size());
  for (const Sighting& sighting : sightings)
    spent[static_cast<int>(sighting.seen)].Add(sighting.life_spent);
  std::ranges::stable_sort(order, {}, [&](int result) {
    return std::pair(spent[result].count() == 0, spent[result].mean());
  });
  return order;
}

}  // namespace

WearScale FindWearScale(const Process& process, const Outline::Probe& probe, const Lives& lives,
                        const Halted& halted) {
  std::vector<Sighting> sightings = Watch(process, probe.step.inspection, lives, halted);
  WearScale scale = {.probe = &probe};
  if (probe.results.empty()) {
    scale.sign = Rises(sightings) ? 1 : -1;
    SetRungs(sightings, scale);
    return scale;
  }
  std::vector<int> order(probe.results.size());
  std::iota(order.begin(), order.end(), 0);
  if (!probe.ordered) {
    order = OrderByLifeSpent(sightings, order);
  } else if (!Rises(sightings)) {
    std::ranges::reverse(order);
  }
  scale.ranks.resize(order.size());
  for (int rank = 0; rank < order.size(); ++rank) scale.ranks[order[rank]] = rank;
  // A lone result meets the only threshold.
  scale.first_rung = order.size() > 1 ? 1 : 0;
  scale.rungs = std::max(1, static_cast<int>(order.size()) - 1);
  return scale;
}

}  // namespace fettle::decision
