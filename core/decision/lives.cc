#include "core/decision/lives.h"

#include <algorithm>

namespace fettle::decision {
namespace {

constexpr int kMostLives = 512;
constexpr int kEnoughSteps = 100'000;
constexpr int kRepairs = 4;
constexpr std::uint64_t kSeed = 0x11fe;

}  // namespace

Lives::Lives(const Process& process, const Halted& halted, std::optional<int> after)
    : outline_(process.outline()), after_(after) {
  if (!outline_.can_fail || !outline_.idle) return;
  const std::unique_ptr<Asset> asset = process.NewAsset();
  for (int steps = 0; lives_.size() < kMostLives && steps < kEnoughSteps && !halted();) {
    Random random(kSeed, lives_.size());
    Begin(*asset, random);
    int life = 0;
    for (; life <= kMaxSteps && !asset->failed() && !HaltedAt(life, halted); ++life)
      asset->Move(*outline_.idle, random);
    lives_.push_back(life);
    steps += life;
  }
  std::ranges::sort(lives_);
}

void Lives::Begin(Asset& asset, Random& random) const {
  asset.Start(random);
  if (!after_) return;
  const bool renews = outline_.actions[*after_].renews;
  for (int round = 0; round < (renews ? 1 : kRepairs); ++round)
    asset.Move(asset.alarmed() && !renews ? *outline_.forced_action : *after_, random);
}

std::optional<int> Lives::Quantile(double level) const {
  if (lives_.empty()) return std::nullopt;
  const int life = lives_[static_cast<std::size_t>(level * static_cast<double>(lives_.size()))];
  return life <= kMaxSteps ? std::optional(life) : std::nullopt;
}

std::optional<int> Lives::Reach() const {
  if (!Quantile(0)) return std::nullopt;
  return std::clamp(2 * lives_.back(), 1, kMaxSteps);
}

}  // namespace fettle::decision
