// Finds the price on failure at which a policy keeps a cap at least cost: see cap.h.

#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/errors.h"
#include "core/base/random.h"
#include "core/base/solve_options.h"
#include "core/rules/rules.h"

namespace fettle {

// Of a trial's time, the most that its solve may take. The rest is for measuring.
inline constexpr double kSolveShare = 0.5;

// A budget would hold a seat of the pool, which the solves need.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Whether a simulated mean is sharp enough to compare prices by, and to stand as the value.
bool IsPrecise(double mean, double standard_error);

// About what the cap makes worth paying in each step, where an action costs up to `dearest`.
double StakeOf(double dearest, double discount, std::optional<int> horizon);

// Runs one episode of this many steps, and counts those at which no action met the cap.
using CountOverCap = std::function<int(int steps, Random& random)>;

// The share of such steps, or nothing if the budget ran out. Each task has a counter of its own.
std::optional<double> SurveyCap(double discount, std::optional<int> horizon, std::uint64_t seed,
                                Budget& budget, const std::function<CountOverCap()>& new_counter);

// What a policy achieves under the cap, on the model as written.
struct CapTrial {
  double cost = 0;
  std::optional<double> over_cap;  // From `SurveyCap`.
  double priced_cost = 0;          // What the priced model's solve gave.
};

struct CapVerdict {
  int best = 0;           // The number of a trial.
  bool finished = false;  // No limit cut the search short.
  std::optional<std::string> warning;
};

// Tries the price 0 and then others, each within the seconds that are left. Of the trials that are
// least often over the cap, the cheapest is best.
absl::StatusOr<CapVerdict> SearchPrice(
    double first_price, double seconds,
    const std::function<absl::StatusOr<CapTrial>(double price, double seconds)>& try_price);

// The same, where `try_price(price, options, trial)` fills in the trial and gives a solution.
template <typename Solution, typename TryPrice>
absl::StatusOr<Solution> SolveByPrices(const Rules& rules, double stake,
                                       const SolveOptions& options, const std::stop_token& stop,
                                       const OnProgress& on_progress, const TryPrice& try_price) {
  const Stopwatch watch;
  std::vector<Solution> solutions;
  std::int64_t backups = 0;
  const auto keep = [&](double price, double seconds) -> absl::StatusOr<CapTrial> {
    SolveOptions own = options;
    own.limits.seconds = seconds;
    CapTrial trial;
    FETTLE_ASSIGN_OR_RETURN(solutions.emplace_back(), try_price(price, own, trial));
    backups += solutions.back().backups;
    if (on_progress) {
      on_progress({"pricing the cap", watch.seconds(), solutions.back().value,
                   static_cast<int>(solutions.size()), backups});
    }
    return trial;
  };
  FETTLE_ASSIGN_OR_RETURN(
      const CapVerdict verdict,
      SearchPrice(stake / rules.max_failure_chance.value_or(1), options.limits.seconds, keep));
  Solution& best = solutions[verdict.best];
  if (!verdict.finished)
    best.stop_reason = stop.stop_requested() ? StopReason::kCancelled : StopReason::kTimeLimit;
  if (verdict.warning) best.warnings.push_back(*verdict.warning);
  best.seconds = watch.seconds();
  best.backups = backups;
  return std::move(best);
}

}  // namespace fettle
