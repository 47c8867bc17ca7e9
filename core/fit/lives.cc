#include "core/fit/lives.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/base/random.h"

namespace fettle::fit {

void Lives::Add(Life life, std::span<const Reading> readings) {
  if (readings.empty()) return;
  life.first = reading_count();
  life.count = static_cast<int>(readings.size());
  lives_.push_back(life);
  readings_.insert(readings_.end(), readings.begin(), readings.end());
  greatest_age_ = std::max(greatest_age_, readings.back().age);
}

Lives Lives::Sample(int readings, int longest) const {
  double thinned = 0;
  for (const Life& life : lives_) thinned += std::min(life.count, longest);
  Lives sample;
  std::vector<Reading> kept;
  // One life is drawn from each stretch of `stride`, since a fixed stride could follow a pattern.
  const double stride = std::max(1.0, thinned / readings);
  Random random(0);
  for (int drawn = 0; drawn * stride < size(); ++drawn) {
    const int first = static_cast<int>(drawn * stride);
    const int end = std::min(size(), static_cast<int>((drawn + 1) * stride));
    const Life& life = lives_[first + random.Below(end - first)];
    const int count = std::min(life.count, longest);
    kept.clear();
    for (std::int64_t i = 0; i < count; ++i) {
      kept.push_back(of(life)[i * (life.count - 1) / std::max(1, count - 1)]);
    }
    sample.Add(life, kept);
  }
  return sample;
}

Batches::Batches(const Lives& lives, int most) {
  const int per_batch = std::max(8'192, lives.reading_count() / most);
  int readings = 0;
  for (int i = 0; i < lives.size(); ++i) {
    readings += lives.all()[i].count;
    if (readings < per_batch && i + 1 < lives.size()) continue;
    starts_.push_back(i + 1);
    readings = 0;
  }
}

void Batches::Run(Budget& budget, const std::function<void(int, int, int)>& task) const {
  const auto run = [&](int batch) {
    if (!budget.Spent()) task(batch, starts_[batch], starts_[batch + 1]);
  };
  if (size() == 1) {
    run(0);
  } else {
    budget.ParallelFor(size(), run);
  }
}

double Median(std::vector<double> numbers) {
  if (numbers.empty()) return 0;
  const auto middle = numbers.begin() + std::ssize(numbers) / 2;
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

std::vector<double> Gaps(const Lives& lives) {
  std::vector<double> gaps;
  for (const Life& life : lives.all()) {
    double last = 0;
    for (const Reading& reading : lives.of(life)) {
      if (reading.age > last) gaps.push_back(reading.age - last);
      last = reading.age;
    }
  }
  return gaps;
}

std::optional<int> PartsToGrid(std::span<const double> gaps, double step, int most) {
  for (int parts = 1; parts <= most; ++parts) {
    double misses = 0;
    const auto too_many = [&](double gap) {
      const double count = gap / step * parts;
      misses += std::abs(count - std::max(1.0, std::round(count))) > 0.11
                    ? 1
                    : 0;  // February is 0.08 off.
      return misses > 0.05 * gaps.size();
    };
    if (std::ranges::none_of(gaps, too_many)) return parts;
  }
  return std::nullopt;
}

absl::Status CheckBudget(Budget& budget) {
  if (!budget.Spent()) return absl::OkStatus();
  if (budget.reason() == StopReason::kCancelled) {
    return absl::CancelledError("the fit was cancelled");
  }
  if (budget.reason() == StopReason::kMemoryLimit) {
    return absl::ResourceExhaustedError("the records need more than the memory limit");
  }
  return absl::DeadlineExceededError("the time limit was reached before the fit was done");
}

}  // namespace fettle::fit
