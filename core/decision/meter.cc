#include "core/decision/meter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/episode_batch.h"

namespace fettle::decision {
namespace {

// The last episode of a batch goes on for this many halvings, and its last stands for all the rest.
constexpr int kLoneHalvings = 9;
constexpr int kLongestStretch = 100'000'000;
constexpr double kNoWeight = 1e-9;

constexpr double kStepsPerUpdate = 10;  // Of a belief, in time.
constexpr int kRuleStepsPerCheck = 256;
constexpr double kRounding = 1e-9;

class Episode {
 public:
  Episode(const Strategy& strategy, Asset& asset, std::uint64_t seed, std::optional<double> cap,
          bool outlasts_life)
      : outline_(strategy.process->outline()),
        asset_(asset),
        seed_(seed),
        random_(seed),
        cap_(cap) {
    if (strategy.rule) follower_.emplace(outline_, *strategy.rule);
    by_belief_ = outline_.FailsTooRarely() &&
                 (!strategy.rule || strategy.rule->forestalls() || !outlasts_life);
    notices_failure_ = strategy.rule && strategy.rule->notices_failure;
    asset.Start(random_);
  }

  bool keeps_belief() const { return !follower_ || cap_ || by_belief_; }

  // False if the policy has no answer.
  bool Advance(double weight, Batch& batch) {
    const std::optional<Step> step = follower_ ? follower_->Choose(asset_) : asset_.Choose();
    if (!step) return false;
    Costs costs = asset_.Pay(*step);
    costs.failure = failure_cost_.value_or(costs.failure);
    if (by_belief_) {
      failure_cost_ = notices_failure_ ? CostOfFirstFailure(step->action)
                                       : asset_.ExpectedFailureCost(step->action);
    }
    batch.costs.Add(costs, weight);
    batch.steps += weight;
    if (cap_ && asset_.FailureChance(step->action) > *cap_ * (1 + kRounding))
      batch.steps_over_cap += weight;
    if (outline_.actions[step->action].renews) random_ = Random(seed_, ++renewals_);
    asset_.Move(step->action, random_);
    if (follower_) follower_->Learn(*step, asset_);
    if (keeps_belief()) asset_.Observe(*step);
    return true;
  }

 private:
  struct Risk {
    double chance;
    double cost;
  };

  // The belief is not told that the asset still works, so only what a move adds to its risk counts.
  // Nothing, where the true state must serve: in the first move, and once a failure was noticed.
  std::optional<double> CostOfFirstFailure(int action) {
    by_belief_ = !asset_.failed();
    if (!by_belief_) return std::nullopt;
    const std::optional<Risk> last = std::exchange(
        risk_, Risk{asset_.FailureChance(action), asset_.ExpectedFailureCost(action)});
    if (!last || last->chance >= 1) return std::nullopt;
    return std::max(0.0, risk_->cost - last->cost) / (1 - last->chance);
  }

  const Outline& outline_;
  Asset& asset_;
  std::uint64_t seed_;
  Random random_;
  std::optional<double> cap_;
  std::optional<Follower> follower_;
  bool by_belief_ = false;  // Failures are paid for as the belief expects them.
  bool notices_failure_ = false;
  std::optional<double> failure_cost_;
  std::optional<Risk> risk_;
  std::uint64_t renewals_ = 0;
};

}  // namespace

Meter::Meter(const Outline& outline, std::optional<int> life, int width)
    : discount_(outline.discount),
      width_(width),
      rule_weight_(outline.FailsTooRarely() ? kStepsPerUpdate : 1) {
  const int half_life = outline.StepsToWeigh(0.5, kLongestStretch);
  const int weighty = outline.StepsToWeigh(kNoWeight, kMaxSteps);
  const int first = std::max(half_life, std::min(life.value_or(0), weighty));
  outlasts_life_ = life && *life < std::min(weighty, outline.horizon.value_or(weighty));
  const int count = kLoneHalvings + std::countr_zero(static_cast<unsigned>(width));
  double left = outline.horizon ? *outline.horizon : std::numeric_limits<double>::infinity();
  for (int j = 0; j < count && left > 0; ++j) {
    const int steps = static_cast<int>(std::min<double>(left, j == 0 ? first : half_life));
    const int episodes = std::max(1, width >> j);
    const double rest = j + 1 < count || steps == left
                            ? 1
                            : (1 - std::pow(discount_, left)) / (1 - std::pow(discount_, steps));
    stretches_.push_back({steps, episodes, rest / episodes});
    left -= steps;
  }
}

double Meter::steps_per_batch() const {
  double steps = 0;
  for (const Stretch& stretch : stretches_) steps += 1.0 * stretch.steps * stretch.episodes;
  return steps;
}

std::optional<Batch> Meter::Run(const Strategy& strategy, Asset& asset, std::uint64_t seed,
                                std::int64_t batch, Budget& budget,
                                std::optional<double> cap) const {
  Batch sums;
  unsigned unchecked = 0;
  for (int i = 0; i < width_; ++i) {
    Episode episode(strategy, asset, Random(seed, batch * width_ + i)(), cap, outlasts_life_);
    double weight = 1;
    for (const Stretch& stretch : stretches_) {
      if (i >= stretch.episodes) break;
      for (int step = 0; step < stretch.steps; ++step, weight *= discount_) {
        const bool check = episode.keeps_belief() || unchecked++ % kRuleStepsPerCheck == 0;
        if ((check && budget.Spent()) || !episode.Advance(weight * stretch.scale, sums))
          return std::nullopt;
      }
    }
  }
  return sums;
}

std::vector<Batch> Meter::RunMany(const Strategy& strategy, std::uint64_t seed, std::int64_t first,
                                  int count, Budget& budget, std::optional<double> cap) const {
  const auto new_runner = [&] {
    return [&, asset = strategy.process->NewAsset()](std::int64_t batch) {
      return Run(strategy, *asset, seed, batch, budget, cap);
    };
  };
  return RunEpisodes<Batch>(first, count, 1 + (count - 1) / kMostTasks, budget, new_runner);
}

}  // namespace fettle::decision
