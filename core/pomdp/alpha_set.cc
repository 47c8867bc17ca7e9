#include "core/pomdp/alpha_set.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace fettle {
namespace {

constexpr float kExcluded = std::numeric_limits<float>::infinity();

}  // namespace

std::size_t AlphaSet::bytes() const {
  return table_.bytes() + size() * (sizeof(Alpha) + table_.states() * sizeof(double));
}

std::size_t AlphaSet::growth_bytes() const {
  return table_.growth_bytes() + table_.states() * sizeof(double);
}

void AlphaSet::SetPenalties(int alpha) {
  always_[alpha] = alpha < size() ? 0 : kExcluded;
  after_alarm_[alpha] = alpha < size() && alphas_[alpha].answers_alarm ? 0 : kExcluded;
}

void AlphaSet::Add(Alpha alpha) {
  const int column = table_.AddColumn();
  always_.resize(table_.capacity(), kExcluded);
  after_alarm_.resize(table_.capacity(), kExcluded);
  for (int state = 0; state < table_.states(); ++state)
    table_.at(state, column) = ToFloatCost(alpha.values[state]);
  alphas_.push_back(std::move(alpha));
  SetPenalties(column);
}

std::vector<int> AlphaSet::KeepOnly(const std::vector<bool>& kept) {
  std::vector<int> origins = table_.KeepOnly(kept);
  Rearrange(origins, alphas_);
  for (int alpha = 0; alpha < kept.size(); ++alpha) SetPenalties(alpha);
  return origins;
}

}  // namespace fettle
