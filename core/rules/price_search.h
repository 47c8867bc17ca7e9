// Finds the price on failure at which a policy keeps a cap at least cost: see cap.h.

#pragma once

#include <algorithm>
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

// A budget would hold a seat of the pool, which the solves need.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Whether a simulated mean is sharp enough to stand as the value.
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

enum class Effort {
  kToCompare,  // A short simulation, and the survey.
  kToPublish,  // As long a simulation as the value needs, with other random numbers.
};

// The whole solve. `solve(price, options)` gives a solution of the priced model, and
// `judge(price, options, effort, solution)` turns that into one of the model as written, by
// simulation, and gives its trial.
template <typename Solution, typename Solve, typename Judge>
absl::StatusOr<Solution> SolveByPrices(const Rules& rules, double stake,
                                       const SolveOptions& options, const std::stop_token& stop,
                                       const OnProgress& on_progress, const Solve& solve,
                                       const Judge& judge) {
  constexpr double kSearchShare = 0.8;  // Of the time limit.
  constexpr double kSolveShare = 0.5;   // Of the search's time that is left.
  struct Tried {
    double price;
    Solution priced;
    Solution capped;
  };
  const Stopwatch watch;
  const auto until = [&](double seconds) {
    SolveOptions own = options;
    own.limits.seconds = std::max(1e-9, seconds - watch.seconds());
    return own;
  };
  std::vector<Tried> tried;
  std::int64_t backups = 0;
  const auto try_price = [&](double price, double seconds) -> absl::StatusOr<CapTrial> {
    const double start = watch.seconds();
    FETTLE_ASSIGN_OR_RETURN(Solution solution, solve(price, until(start + kSolveShare * seconds)));
    backups += solution.backups;
    Solution& capped = tried.emplace_back(Tried{price, solution, solution}).capped;
    const CapTrial trial = judge(price, until(start + seconds), Effort::kToCompare, capped);
    if (on_progress) {
      on_progress({"pricing the cap", watch.seconds(), capped.value, static_cast<int>(tried.size()),
                   backups});
    }
    return trial;
  };
  FETTLE_ASSIGN_OR_RETURN(const CapVerdict verdict,
                          SearchPrice(stake / rules.max_failure_chance.value_or(1),
                                      kSearchShare * options.limits.seconds, try_price));

  Tried& winner = tried[verdict.best];
  Solution best = winner.priced;
  judge(winner.price, until(options.limits.seconds), Effort::kToPublish, best);
  if (!best.check) best = winner.capped;
  if (!verdict.finished || !best.value_checked)
    best.stop_reason = stop.stop_requested() ? StopReason::kCancelled : StopReason::kTimeLimit;
  if (verdict.warning) best.warnings.push_back(*verdict.warning);
  best.seconds = watch.seconds();
  best.backups = backups;
  return best;
}

}  // namespace fettle
