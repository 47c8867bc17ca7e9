#include "core/pomdp/alpha_set.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace fettle {
namespace {

constexpr float kExcluded = std::numeric_limits<float>::infinity();

constexpr double kHighLevel = 16;

}  // namespace

std::size_t AlphaSet::bytes() const {
  return table_.bytes() + size() * (sizeof(Alpha) + table_.states() * sizeof(double));
}

std::size_t AlphaSet::growth_bytes() const {
  return table_.growth_bytes() + table_.states() * sizeof(double);
}

void AlphaSet::SetPenalties(int alpha) {
  always_[alpha] = alpha < size() && !alphas_[alpha].only_after_alarm ? 0 : kExcluded;
  after_alarm_[alpha] = alpha < size() && alphas_[alpha].answers_alarm ? 0 : kExcluded;
}

void AlphaSet::WriteColumn(int alpha) {
  for (int state = 0; state < table_.states(); ++state)
    table_.at(state, alpha) = ToFloatCost(alphas_[alpha].values[state] - level_);
}

// 0 unless the costs are all alike beside their size.
double AlphaSet::FirstLevel() const {
  double least = kBarred;
  double greatest = -kBarred;
  for (const double cost : std::span(alphas_[0].values.get(), table_.states())) {
    least = std::min(least, cost);
    if (cost < kLargestCost) greatest = std::max(greatest, cost);
  }
  return greatest >= least && std::abs(least) > kHighLevel * (greatest - least) ? least : 0;
}

void AlphaSet::Add(Alpha alpha) {
  const int column = table_.AddColumn();
  always_.resize(table_.capacity(), kExcluded);
  after_alarm_.resize(table_.capacity(), kExcluded);
  alphas_.push_back(std::move(alpha));
  if (column == 0) level_ = FirstLevel();
  WriteColumn(column);
  SetPenalties(column);
}

std::vector<int> AlphaSet::KeepOnly(const std::vector<bool>& kept) {
  std::vector<int> origins = table_.KeepOnly(kept);
  Rearrange(origins, alphas_);
  if (const double level = FirstLevel(); level != level_) {
    level_ = level;
    for (int alpha = 0; alpha < size(); ++alpha) WriteColumn(alpha);
  }
  for (int alpha = 0; alpha < kept.size(); ++alpha) SetPenalties(alpha);
  return origins;
}

}  // namespace fettle
