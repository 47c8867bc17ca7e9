#include "core/decision/cycles.h"

#include <algorithm>
#include <limits>

namespace fettle::decision {
namespace {

// Of each of the two sets. An action that does not renew gets an eighth, as a guess needs no more.
constexpr std::size_t kMostLives = 32'768;
constexpr std::size_t kEnoughSteps = 1'000'000;
constexpr std::size_t kFewestLives = 400;
constexpr std::size_t kGuessShare = 8;
constexpr std::size_t kFewestThinned = 256;

constexpr double kNoWeight = 1e-4;
constexpr double kLongLife = 0.99;
constexpr int kWarmUps = 2;

}  // namespace

std::size_t Cycles::BytesFor(std::size_t scales) {
  const std::size_t steps = std::max(kEnoughSteps + kMaxSteps, kFewestLives * (kMaxSteps + 1));
  return 2 * (steps * (sizeof(float) + scales) + kMostLives * sizeof(Life));
}

Cycles::Cycles(const Process& process, int action, std::span<const WearScale> scales,
               const Lives& lives, std::uint64_t seed, Budget& budget)
    : outline_(process.outline()), action_(action), scales_(scales), discount_(outline_.discount) {
  length_ = outline_.StepsToWeigh(kNoWeight, kMaxSteps);
  // The first unit may last much longer than the next, or much less long.
  const Lives later_lives(process, [&] { return budget.Spent(); }, action);
  const auto longer = [&](double level) -> std::optional<int> {
    const std::optional<int> first = lives.Quantile(level);
    const std::optional<int> later = later_lives.Quantile(level);
    return first && later ? std::max(first, later) : std::nullopt;
  };
  // A hidden failure is followed until any sound rule would have found it.
  const std::optional<int> long_life = longer(kLongLife);
  const int wait = outline_.LeadTime(action) + outline_.OnlyEvery(action);
  if (long_life && !outline_.forced_action)
    length_ = std::min(length_, 2 * *long_life + std::min(wait, kMaxSteps));
  if (outline_.horizon) {
    // An end is much like a chance of ending at each step.
    length_ = std::min(length_, *outline_.horizon);
    discount_ *= *outline_.horizon / (*outline_.horizon + 1.0);
  }
  worn_age_ = std::min(longer(0.5).value_or(length_ / 4), length_) / 2;
  weights_.assign(1, 1);
  while (weights_.size() < length_ + 2) weights_.push_back(weights_.back() * discount_);
  budget.ParallelFor(2, [&](int later) {
    Draw(process, later == 1, seed + later, budget, later == 1 ? later_ : first_);
  });
}

void Cycles::Draw(const Process& process, bool after_action, std::uint64_t seed, Budget& budget,
                  Set& set) const {
  const bool renews = outline_.actions[action_].renews;
  const std::size_t share = renews ? 1 : kGuessShare;
  const std::unique_ptr<Asset> asset = process.NewAsset();
  set.climbed.resize(scales_.size());
  while (set.lives.size() < kFewestLives ||
         (set.lives.size() < kMostLives / share && set.cut_costs.size() < kEnoughSteps / share)) {
    if (budget.Spent()) return;
    Random random(seed, set.lives.size());
    asset->Start(random);
    for (int round = 0; after_action && round < (renews ? 1 : kWarmUps); ++round) {
      for (int age = 0; !renews && age < worn_age_ && !asset->failed(); ++age)
        asset->Move(*outline_.idle, random);
      asset->Move(asset->alarmed() && !renews ? *outline_.forced_action : action_, random);
    }
    AddLife(*asset, random, set);
  }
}

void Cycles::AddLife(Asset& asset, Random& random, Set& set) const {
  const Step idle = outline_.Plain(*outline_.idle);
  Life life = {.offset = set.cut_costs.size()};
  double so_far = 0;
  int steps_failed = 0;
  for (int age = 0;; ++age) {
    const Costs cut =
        asset.Pay(outline_.Plain(asset.alarmed() ? *outline_.forced_action : action_));
    const double cut_cost = so_far + weights_[age] * cut.total();
    set.cut_costs.push_back(static_cast<float>(cut_cost));
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      const WearScale& scale = scales_[i];
      set.climbed[i].push_back(scale.Climbed(asset.Look(scale.probe->step.inspection)));
    }
    if (asset.alarmed() || age == length_) {
      // A failure that has gone unseen for some time is taken to last as long again.
      const double unseen = std::min<double>(steps_failed, 1 / (1 - discount_));
      life.end = age;
      life.uncut = {cut_cost + weights_[age] * unseen * cut.failure, weights_[age + 1]};
      set.lives.push_back(life);
      return;
    }
    so_far += weights_[age] * asset.Pay(idle).total();
    steps_failed += asset.failed();
    asset.Move(idle.action, random);
  }
}

// The first step of a life, from this one on, that has a turnaround. There is one at age 0.
int Cycles::ActsAt(const Set& set, int step) const {
  const int every = outline_.OnlyEvery(action_);
  return every == 1 ? step : step + (every - (step + set.born) % every) % every;
}

Cycles::Sums Cycles::CutAt(const Set& set, const Life& life, int step) const {
  return step < life.end ? Sums{set.cut_costs[life.offset + step], weights_[step + 1]} : life.uncut;
}

// `means_of` gives a set's mean cycle under each setting.
template <typename MeansOf>
Cycles::Best Cycles::Choose(const MeansOf& means_of) const {
  const std::vector<Sums> first = means_of(first_);
  const std::vector<Sums> later = means_of(later_);
  Best best = {.cost = std::numeric_limits<double>::infinity()};
  for (int setting = 0; setting < first.size(); ++setting) {
    const double cost = first[setting].cost + first[setting].discount * later[setting].cost /
                                                  (1 - later[setting].discount);
    if (cost < best.cost) best = {setting, cost};
  }
  return best;
}

Cycles::Best Cycles::BestAge() const {
  Best best = Choose([&](const Set& set) {
    const double share = 1 / static_cast<double>(set.lives.size());
    std::vector<Sums> cut(length_ + 1);
    std::vector<Sums> ended(length_ + 1);
    for (const Life& life : set.lives) {
      for (int age = 0; age < life.end; ++age) cut[age].Add(CutAt(set, life, age), share);
      ended[life.end].Add(life.uncut, share);
    }
    for (int age = 0; age <= length_; ++age) {
      if (age > 0) ended[age].Add(ended[age - 1]);
      cut[age].Add(ended[age]);
    }
    std::vector<Sums> means;
    for (int age = 1; age <= length_ + 1; ++age) {
      const int due = std::max(age - set.born, outline_.LeadTime(action_));
      means.push_back(cut[std::min(length_, ActsAt(set, due))]);
    }
    return means;
  });
  best.setting = ActsAt(first_, best.setting + 1);
  return best;
}

Cycles::Best Cycles::BestThreshold(int scale, int first, int period, int thinning) const {
  const int rungs = scales_[scale].rungs;
  const int lead_time = outline_.LeadTime(action_);
  const double price = outline_.PriceOf(scales_[scale].probe->step) -
                       outline_.PriceOf(outline_.Plain(*outline_.idle));
  return Choose([&](const Set& set) {
    const std::size_t count =
        std::min(set.lives.size(), std::max(kFewestThinned, set.lives.size() / thinning));
    // The action's own step has no inspection.
    const int first_step = first - set.born + (first > set.born ? 0 : period);
    // Each entry is what its rung adds to the one before.
    std::vector<Sums> means(rungs + 1);
    for (const Life& life : std::span(set.lives).first(count)) {
      const std::uint8_t* const climbed = &set.climbed[scale][life.offset];
      int met = 0;
      double inspections = 0;
      const auto end_up_to = [&](int rung, Sums cycle) {
        cycle.cost += price * inspections;
        means[met].Add(cycle);
        means[rung].Add(cycle, -1);
        met = rung;
      };
      for (int step = first_step; step <= life.end && met < rungs; step += period) {
        inspections += weights_[step - 1];
        if (climbed[step] > met)
          end_up_to(climbed[step], CutAt(set, life, ActsAt(set, step + lead_time)));
      }
      end_up_to(rungs, life.uncut);
    }
    means.pop_back();
    Sums mean;
    for (Sums& entry : means) {
      mean.Add(entry, 1 / static_cast<double>(count));
      entry = mean;
    }
    return means;
  });
}

}  // namespace fettle::decision
