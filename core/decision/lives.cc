#include "core/decision/lives.h"

#include <algorithm>

namespace fettle::decision {
namespace {

constexpr int kMostLives = 512;
constexpr int kEnoughSteps = 100'000;
constexpr std::uint64_t kSeed = 0x11fe;

}  // namespace

Lives::Lives(const Process& process, const Halted& halted, std::optional<int> after) {
  const Outline& outline = process.outline();
  if (!outline.can_fail || !outline.idle) return;
  const std::unique_ptr<Asset> asset = process.NewAsset();
  for (int steps = 0; lives_.size() < kMostLives && steps < kEnoughSteps && !halted();) {
    Random random(kSeed, lives_.size());
    asset->Start(random);
    if (after) asset->Move(*after, random);
    int life = 0;
    for (; life <= kMaxSteps && !asset->failed() && !HaltedAt(life, halted); ++life)
      asset->Move(*outline.idle, random);
    lives_.push_back(life);
    steps += life;
  }
  std::ranges::sort(lives_);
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
