#include "core/pomdp/alpha_set.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace fettle {
namespace {

constexpr float kExcluded = std::numeric_limits<float>::infinity();

}  // namespace

// An odd number of blocks spreads a column over all of the cache's sets.
std::size_t AlphaSet::NextStride() const {
  return stride_ == 0 ? kBlock : ((stride_ / kBlock * 3 / 2 + 2) | 1) * kBlock;
}

std::size_t AlphaSet::growth_bytes() const {
  return size() < stride_ ? 0 : NextStride() * states_ * sizeof(float);
}

void AlphaSet::SetPenalties(int alpha) {
  always_[alpha] = alpha < size() ? 0 : kExcluded;
  after_alarm_[alpha] = alpha < size() && labels_[alpha].answers_alarm ? 0 : kExcluded;
}

void AlphaSet::Add(std::span<const float> values, Label label) {
  const int alpha = size();
  if (alpha == stride_) {
    const std::size_t stride = NextStride();
    Floats grown(stride * states_);
    for (int state = 0; state < states_; ++state)
      std::copy_n(row(state), alpha, &grown[state * stride]);
    values_ = std::move(grown);
    stride_ = stride;
    always_.resize(stride, kExcluded);
    after_alarm_.resize(stride, kExcluded);
  }
  for (int state = 0; state < states_; ++state) values_[state * stride_ + alpha] = values[state];
  labels_.push_back(label);
  SetPenalties(alpha);
}

std::vector<int> AlphaSet::KeepOnly(const std::vector<bool>& kept) {
  const int old_size = size();
  std::vector<int> origins(std::ranges::count(kept, true));
  std::vector<int> gaps;
  for (int alpha = 0, last = old_size; alpha < origins.size(); ++alpha) {
    origins[alpha] = alpha;
    if (kept[alpha]) continue;
    do {
      origins[alpha] = --last;
    } while (!kept[last]);
    gaps.push_back(alpha);
    labels_[alpha] = labels_[last];
  }
  for (int state = 0; state < states_; ++state) {
    float* const values = &values_[state * stride_];
    for (const int gap : gaps) values[gap] = values[origins[gap]];
  }
  labels_.resize(origins.size());
  for (int alpha = 0; alpha < old_size; ++alpha) SetPenalties(alpha);
  return origins;
}

}  // namespace fettle
