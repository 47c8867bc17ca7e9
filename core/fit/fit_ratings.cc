#include "core/fit/fit_ratings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/errors.h"
#include "core/fit/chain_logits.h"
#include "core/gaussian/normal.h"

namespace fettle::fit {
namespace {

constexpr double kGreatestLogit = 40;
constexpr double kDifference = 1e-5;
constexpr int kFirstReadings = 10'000;

// How many ticks of the chain make a step: enough that the gaps are whole ticks, or else several.
int TicksInStep(std::span<const double> gaps, double step) {
  constexpr int kMost = 16;
  if (const std::optional<int> parts = PartsToGrid(gaps, step, kMost)) return *parts;
  // Only large records show the error of cutting an uneven gap so coarsely.
  const double in_gap = gaps.size() > 50'000 ? 10 : 3;
  return static_cast<int>(
      std::min<double>(std::ceil(in_gap * step / Median({gaps.begin(), gaps.end()})), kMost));
}

// The log-likelihood of some lives times a weight, with the imagined readings.
class Evidence {
 public:
  Evidence(const Lives& lives, double weight, double tick, const ChainLogits& logits,
           Budget& budget)
      : likelihood_(lives, tick, budget), weight_(weight), logits_(logits), budget_(budget) {}

  double Evaluate(const Chain& chain, Chain& derivatives) const {
    const double log_likelihood = weight_ * likelihood_.Evaluate(chain, derivatives);
    for (Table* table : {&derivatives.moves, &derivatives.shows, &derivatives.starts}) {
      for (Point& row : *table) {
        for (double& derivative : row) derivative *= weight_;
      }
    }
    return log_likelihood + logits_.AddImagined(chain, derivatives);
  }

  Point Reestimate(Chain chain, int times) const {
    Chain derivatives;
    for (int i = 0; i < times; ++i) {
      Evaluate(chain, derivatives);
      chain = logits_.Reestimate(chain, derivatives);
    }
    return logits_.ToLogits(chain);
  }

  // The curvature in the chances, carried over to the logits. It lacks the term in the gradient,
  // which is 0 at the optimum of all the lives, and only noise in a sample of them.
  Table Information(const Point& point) const {
    const Chain chain = logits_.ToChain(point);
    Chain derivatives;
    Evaluate(chain, derivatives);
    const Point gradient = logits_.Gradient(chain, derivatives);
    Table information(point.size(), Point(point.size()));
    budget_.ParallelFor(logits_.size(), [&](int i) {
      if (budget_.Spent()) return;
      Point moved = point;
      moved[i] += kDifference;
      Chain changed;
      Evaluate(logits_.ToChain(moved), changed);
      std::ranges::transform(gradient, logits_.Gradient(chain, changed), information[i].begin(),
                             [](double a, double b) { return (a - b) / kDifference; });
    });
    for (int i = 0; i < logits_.size(); ++i) {
      for (int j = 0; j < i; ++j) {
        information[i][j] = information[j][i] = (information[i][j] + information[j][i]) / 2;
      }
    }
    return information;
  }

  // Returns the gain.
  double Climb(Table information, double tolerance, Point& point) const {
    Point gradient;
    Point valued;
    double value = 0;
    const Objective objective = {.value =
                                     [&](const Point& at) {
                                       if (at == valued) return value;
                                       const Chain chain = logits_.ToChain(valued = at);
                                       Chain derivatives;
                                       value = -Evaluate(chain, derivatives);
                                       gradient = logits_.Gradient(chain, derivatives);
                                       for (double& slope : gradient) slope = -slope;
                                       return value;
                                     },
                                 .gradient = [&](const Point& /*at*/) { return gradient; },
                                 .lower = Point(point.size(), -kGreatestLogit),
                                 .upper = Point(point.size(), kGreatestLogit)};
    const double before = objective.value(point);
    // The missing term, near enough. Without it a chance on its way to 0 would take huge steps.
    for (int i = 0; i < logits_.size(); ++i) information[i][i] += std::abs(gradient[i]);
    return before - Minimize(objective, std::move(information), tolerance, point);
  }

 private:
  RatingLikelihood likelihood_;
  double weight_;
  const ChainLogits& logits_;
  Budget& budget_;
};

struct Optimum {
  Point point;
  Table information;
};

// Large records are first fitted on a sample, and take their curvature from a larger one.
Optimum Search(const Lives& lives, const ChainLogits& logits, int ratings, double tick,
               Budget& budget) {
  const auto sample = [&](double readings) {
    const double longest = static_cast<double>(lives.reading_count()) / lives.size();
    return lives.Sample(static_cast<int>(std::max(readings, 3 * longest)), lives.reading_count());
  };
  const Lives few = sample(kFirstReadings);
  const Evidence first(few, 1, tick, logits, budget);
  const double wear = std::clamp(tick * (ratings - 1) / RoughLife(lives, ratings), 1e-6, 0.5);
  Optimum best = {.point = first.Reestimate(logits.Guess(wear), 20)};
  const bool whole = few.size() == lives.size();
  for (int round = 0; round < (whole ? 6 : 1); ++round) {
    best.information = first.Information(best.point);
    if (!(first.Climb(best.information, whole ? 1e-5 : 1e-2, best.point) > 1e-3)) break;
  }
  if (whole) return best;

  const Lives more =
      sample(std::max(2.0 * kFirstReadings, 1e8 / logits.size() / ratings / ratings));
  const Evidence second(more, static_cast<double>(lives.size()) / more.size(), tick, logits,
                        budget);
  const Evidence all(lives, 1, tick, logits, budget);
  best.point = all.Reestimate(logits.ToChain(best.point), 3);
  all.Climb(second.Information(best.point), 0.05, best.point);
  best.information = second.Information(best.point);
  return best;
}

// Wilson's interval, for as many trials as would give this variance.
Estimate Bracket(double chance, double variance, double z) {
  if (!(variance > 0) || chance >= 1) return {.value = chance, .fixed = true};
  const double trials = chance * (1 - chance) / variance;
  const double middle = (chance * trials + z * z / 2) / (trials + z * z);
  const double reach = z * std::sqrt(chance * (1 - chance) * trials + z * z / 4) / (trials + z * z);
  // After so few events, that interval would be too sure that there are any.
  constexpr double kFewEvents = 2.5;
  const double lower = chance * trials < kFewEvents ? 0 : middle - reach;
  const double upper = (1 - chance) * trials < kFewEvents ? 1 : middle + reach;
  return {.value = chance, .lower = lower, .upper = upper, .identified = upper - lower < 0.5};
}

void AddIntervals(const Optimum& best, const ChainLogits& logits, int ticks, double confidence,
                  Budget& budget, RatingFit& fit) {
  const auto chain_at = [&](const Point& point) {
    Chain chain = logits.ToChain(point);
    chain.moves = Power(chain.moves, ticks);
    return chain;
  };
  fit.chain = chain_at(best.point);
  std::vector<Chain> moved;
  for (int i = 0; i < logits.size(); ++i) {
    Point point = best.point;
    point[i] += kDifference;
    moved.push_back(chain_at(point));
  }
  const Table covariance = Inverse(best.information);
  const auto bracket = [&](Table Chain::* table) {
    EstimateTable estimates;
    for (int i = 0; i < std::ssize(fit.chain.*table) && !budget.Spent(); ++i) {
      estimates.emplace_back();
      for (int j = 0; j < std::ssize(fit.chain.moves); ++j) {
        const double chance = (fit.chain.*table)[i][j];
        Point slopes;
        for (const Chain& chain : moved)
          slopes.push_back(((chain.*table)[i][j] - chance) / kDifference);
        estimates.back().push_back(Bracket(chance, VarianceAlong(covariance, slopes),
                                           NormalQuantile((1 + confidence) / 2)));
      }
    }
    return estimates;
  };
  fit.moves = bracket(&Chain::moves);
  fit.shows = bracket(&Chain::shows);
  fit.starts = bracket(&Chain::starts);
}

}  // namespace

double RoughLife(const Lives& lives, int ratings) {
  double time = 0;
  double worsening = 0;
  for (const Life& life : lives.all()) {
    const std::span<const Reading> readings = lives.of(life);
    // Time spent in the worst rating says nothing of the way there.
    int last = life.count - 1;
    while (last > 0 && readings[last - 1].value == ratings - 1) --last;
    time += readings[last].age - readings.front().age;
    worsening += readings[last].value - readings.front().value;
  }
  return time > 0 ? time * (ratings - 1) / std::max(worsening, 1.0) : lives.greatest_age();
}

absl::StatusOr<RatingFit> FitRatings(const Lives& lives, const RatingOptions& options,
                                     Budget& budget) {
  const std::vector<double> gaps = Gaps(lives);
  if (gaps.empty()) {
    return absl::InvalidArgumentError("no unit was rated after its start, so no wear shows");
  }
  const double longest = std::ranges::max(gaps);
  if (longest > kMaxTicksInGap * options.step) {
    return FieldError(
        "step", fmt::format("is too short: ratings {:.0f} steps apart are past the limit of {}",
                            longest / options.step, kMaxTicksInGap));
  }
  const int ticks = static_cast<int>(
      std::min<double>(TicksInStep(gaps, options.step), kMaxTicksInGap * options.step / longest));
  const double tick = options.step / ticks;

  RatingFit fit = {.errors = !options.trusts_reports};
  for (const Life& life : lives.all()) {
    const std::span<const Reading> readings = lives.of(life);
    for (int i = 1; i < life.count; ++i) {
      const double change = readings[i].value - readings[i - 1].value;
      ++fit.successions;
      fit.improvements += change < 0 ? 1 : 0;
      const bool at_once = readings[i].age - readings[i - 1].age < tick / kPartsOfTick;
      fit.errors |= change < 0 || (change > 0 && at_once);
    }
  }

  const ChainLogits logits(options.ratings, fit.errors,
                           std::ranges::any_of(lives.all(), &Life::renewed));
  const Optimum best = Search(lives, logits, options.ratings, tick, budget);
  FETTLE_RETURN_IF_ERROR(CheckBudget(budget));
  Chain derivatives;
  fit.log_likelihood =
      RatingLikelihood(lives, tick, budget).Evaluate(logits.ToChain(best.point), derivatives);
  AddIntervals(best, logits, ticks, options.confidence, budget, fit);
  FETTLE_RETURN_IF_ERROR(CheckBudget(budget));
  if (std::isfinite(fit.log_likelihood)) return fit;
  return absl::InvalidArgumentError("no chain of one-way wear explains these ratings");
}

}  // namespace fettle::fit
