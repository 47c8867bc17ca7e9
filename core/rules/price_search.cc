#include "core/rules/price_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/episode_batch.h"
#include "core/base/horizon.h"

namespace fettle {
namespace {

constexpr double kRatio = 3;  // Between the prices that are tried.
constexpr int kMaxTrials = 9;

// A policy that is over the cap in a smaller share of its steps keeps it as well as any.
constexpr double kSeldom = 1e-3;
// Shares that differ by a smaller factor may differ by chance.
constexpr double kClearlyLess = 0.7;

// The best policy without the cap costs no more than any with it, so this near it is near enough.
constexpr double kNearFloor = 0.005;

constexpr double kPrecision = 0.012;  // Of a mean, by three standard errors.

constexpr int kSurveySteps = 20'000;
constexpr int kSurveyTasks = 8;
constexpr double kLongestEpisode = 2'000;

double StepsThatCount(double discount, std::optional<int> horizon) {
  return std::min(EffectiveHorizon(discount, horizon), kLongestEpisode);
}

double OverCap(const CapTrial& trial) { return std::max(trial.over_cap.value_or(0), kSeldom); }

bool Beats(const CapTrial& one, const CapTrial& other) {
  const double own = OverCap(one);
  const double others = OverCap(other);
  if (std::min(own, others) < kClearlyLess * std::max(own, others)) return own < others;
  return one.cost < other.cost;
}

class PriceSearch {
 public:
  using TryPrice = std::function<absl::StatusOr<CapTrial>(double, double)>;

  PriceSearch(double seconds, const TryPrice& try_price)
      : seconds_(seconds), try_price_(try_price) {}

  absl::StatusOr<CapVerdict> Run(double first) && {
    FETTLE_RETURN_IF_ERROR(Try(0).status());
    if (!IsAtFloor()) {
      FETTLE_ASSIGN_OR_RETURN(const bool gained, Try(first));
      const int before = verdict_.best;
      if (gained || OverCap(best_) > kSeldom) FETTLE_RETURN_IF_ERROR(Climb(first, kRatio));
      if (verdict_.best == before) FETTLE_RETURN_IF_ERROR(Climb(first, 1 / kRatio));
    }
    verdict_.finished = !stopped_;
    if (best_.over_cap && *best_.over_cap > 0) {
      verdict_.warning = fmt::format(
          "In about {:.2g}% of steps no action meets the cap on the chance of failure. The policy "
          "then takes the safest.",
          100 * *best_.over_cap);
    }
    return verdict_;
  }

 private:
  bool IsAtFloor() const {
    return OverCap(best_) <= kSeldom &&
           best_.cost <= best_.priced_cost + kNearFloor * std::abs(best_.priced_cost);
  }

  // Goes on while that gains. A price may have to rise twice before the cap is kept more often.
  absl::Status Climb(double price, double ratio) {
    for (int losses = 0; !stopped_ && trials_ < kMaxTrials;) {
      FETTLE_ASSIGN_OR_RETURN(const bool gained, Try(price *= ratio));
      losses = gained ? 0 : losses + 1;
      if (losses > (ratio > 1 && OverCap(best_) > kSeldom ? 1 : 0)) break;
    }
    return absl::OkStatus();
  }

  // Returns whether the price is the best so far.
  absl::StatusOr<bool> Try(double price) {
    const double start = watch_.seconds();
    stopped_ |= trials_ > 0 && seconds_ - start < 2 * last_seconds_;
    if (stopped_) return false;
    FETTLE_ASSIGN_OR_RETURN(const CapTrial trial, try_price_(price, seconds_ - start));
    last_seconds_ = watch_.seconds() - start;
    stopped_ = !trial.over_cap;
    const bool gained = trials_ == 0 || (!stopped_ && Beats(trial, best_));
    if (gained) {
      best_ = trial;
      verdict_.best = trials_;
    }
    ++trials_;
    return gained;
  }

  double seconds_;
  const TryPrice& try_price_;
  Stopwatch watch_;
  CapVerdict verdict_;
  CapTrial best_;
  int trials_ = 0;
  double last_seconds_ = 0;
  bool stopped_ = false;
};

}  // namespace

bool IsPrecise(double mean, double standard_error) {
  return 3 * standard_error <= kPrecision * std::abs(mean);
}

double StakeOf(double dearest, double discount, std::optional<int> horizon) {
  return (dearest > 0 ? dearest : 1) / StepsThatCount(discount, horizon);
}

std::optional<double> SurveyCap(double discount, std::optional<int> horizon, std::uint64_t seed,
                                Budget& budget, const std::function<CountOverCap()>& new_counter) {
  const int steps = horizon.value_or(static_cast<int>(3 * StepsThatCount(discount, horizon)));
  const int per_task = 1 + kSurveySteps / kSurveyTasks / steps;
  const int episodes = kSurveyTasks * per_task;
  const std::vector<int> counts = RunEpisodes<int>(0, episodes, per_task, budget, [&] {
    return [&, count = new_counter()](std::int64_t episode) {
      Random random(seed, episode);
      return count(steps, random);
    };
  });
  if (budget.Spent()) return std::nullopt;
  return std::accumulate(counts.begin(), counts.end(), 0.0) / episodes / steps;
}

absl::StatusOr<CapVerdict> SearchPrice(
    double first_price, double seconds,
    const std::function<absl::StatusOr<CapTrial>(double price, double seconds)>& try_price) {
  return PriceSearch(seconds, try_price).Run(first_price);
}

}  // namespace fettle
