#include "core/fit/wear_search.h"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <limits>
#include <numeric>

namespace fettle::fit {
namespace {

constexpr double kGreatestLogVariance = 50;

double LeastVariance(const Guess& guess) { return 1e-8 * std::pow(guess.small.gauge_sd, 2); }

// The guess, with `gauge_share` of the noise put down to the gauge and the rest to diffusion.
Wear Split(const Guess& guess, const Givens& givens, double gauge_share) {
  Wear wear = guess.wear;
  wear.gauge_sd = givens.gauge_sd.value_or(wear.gauge_sd * std::sqrt(gauge_share));
  wear.diffusion *= std::sqrt(1 - gauge_share);
  if (givens.start) wear.start_sd = 0;
  if (givens.form == Form::kDrift) wear.rate_sd = 0;
  return wear;
}

Axis ExponentAxis(const Lives& lives, const Givens& givens) {
  const double spread = std::max(LogSpread(lives), 1e-3);
  // Further out, the linear scale would lose the readings at one end to rounding.
  const double reach = std::clamp(12 / spread, 1.5, 20.0);
  // From 0, nothing grows unless the exponent is under 1.
  const double greatest = givens.start == 0 ? 0.9 : 1 + reach;
  return {.parameter = &Wear::exponent,
          .scale = 1 / spread,
          .lower = (1 - reach) * spread,
          .upper = greatest * spread};
}

}  // namespace

double Axis::Coordinate(double value) const {
  const double scaled = value / scale;
  return std::clamp(parameter == &Wear::exponent ? scaled : std::log1p(scaled * scaled), lower,
                    upper);
}

double Axis::Value(double coordinate) const {
  return scale * (parameter == &Wear::exponent ? coordinate : std::sqrt(std::expm1(coordinate)));
}

WearSearch::Beginning WearSearch::Begin(const Lives& lives, const Givens& givens,
                                        const std::optional<Wear>& near, Budget& budget) {
  if (givens.form != Form::kPowerLaw) return {.guess = GuessWear(lives, givens, {})};
  const Axis axis = ExponentAxis(lives, givens);
  if (near) return {.guess = GuessWear(lives, givens, *near), .exponent = axis};

  // The noise that the guess sees depends on the exponent, so that is roughly found first.
  const double reference = ChooseReference(lives, givens);
  const auto guess_at = [&](double coordinate) {
    return GuessWear(lives, givens, {.exponent = axis.Value(coordinate), .reference = reference});
  };
  WearLikelihood likelihood(lives, LeastVariance(guess_at(0)), budget);
  const auto loss = [&](double coordinate) {
    const double found = likelihood.Around(Split(guess_at(coordinate), givens, 0.5)).loss;
    return std::isfinite(found) ? found : std::numeric_limits<double>::max();
  };
  constexpr int kTrials = 12;
  const double width = (axis.upper - axis.lower) / kTrials;
  std::pair best = {loss(0), 0.0};
  for (int i = 0; i < kTrials && !budget.Spent(); ++i) {
    const double coordinate = axis.lower + (i + 0.5) * width;
    best = std::min(best, {loss(coordinate), coordinate});
  }
  std::uintmax_t steps = budget.Spent() ? 1 : 15;
  const auto [coordinate, least] =
      boost::math::tools::brent_find_minima(loss, std::max(axis.lower, best.second - width),
                                            std::min(axis.upper, best.second + width), 10, steps);
  return {.guess = guess_at(least < best.first ? coordinate : best.second), .exponent = axis};
}

WearSearch::WearSearch(const Lives& lives, const Givens& givens, const std::optional<Wear>& near,
                       Budget& budget)
    : lives_(lives),
      givens_(givens),
      near_(near),
      starts_(static_cast<int>(std::ranges::count_if(lives.all(), &Life::age_known))),
      beginning_(Begin(lives, givens, near, budget)),
      likelihood_(lives, LeastVariance(beginning_.guess), budget) {
  const auto add = [&](Parameter sd, bool searched) {
    if (searched) {
      axes_.push_back({sd, beginning_.guess.small.*sd, 0, kGreatestLogVariance});
    } else {
      beginning_.guess.wear.*sd = 0;
    }
  };
  add(&Wear::rate_sd, givens.form != Form::kDrift && lives.size() > 1);
  add(&Wear::start_sd, !givens.start && starts_ > 1);
  add(&Wear::diffusion, true);
  add(&Wear::gauge_sd, !givens.gauge_sd);
  if (beginning_.exponent) axes_.push_back(*beginning_.exponent);
  if (near) likelihood_.StraightenAt(*near);
}

std::vector<int> WearSearch::all_axes() const {
  std::vector<int> all(axes_.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

int WearSearch::rate_freedom() const {
  const bool varies = axes_.front().parameter == &Wear::rate_sd;
  return std::max(1, varies ? lives_.size() - 1
                            : lives_.reading_count() - 1 - (givens_.start ? 0 : lives_.size()));
}

Candidate WearSearch::Evaluate(Wear wear, Criterion criterion, Parameter held) {
  MeanSurface surface = likelihood_.Around(wear);
  const double determinant = surface.start_information * surface.rate_information -
                             surface.shared_information * surface.shared_information;
  Candidate found = {.rate_variance = 1 / surface.rate_information};
  if (!givens_.start) {
    found.start_variance = surface.rate_information / determinant;
    found.rate_variance = surface.start_information / determinant;
  }
  if (!givens_.start && held != &Wear::start) {
    const double change = held == &Wear::rate ? surface.score[0] / surface.start_information
                                              : (surface.rate_information * surface.score[0] -
                                                 surface.shared_information * surface.score[1]) /
                                                    determinant;
    const double before = wear.Linear(wear.start);
    wear.start = wear.Measured(before + change);
    if (wear.reference > 0) {  // The best start may lie past the end of a power law's scale.
      wear.start = std::clamp(wear.start, 1e-6 * wear.reference, 1e3 * wear.reference);
    }
    surface = surface.MovedBy(wear.Linear(wear.start) - before, 0);
  }
  if (held != &Wear::rate) {
    const double change = surface.score[1] / surface.rate_information;
    wear.rate += change;
    surface = surface.MovedBy(0, change);
  }
  found.wear = wear;
  found.loss = surface.loss;
  if (criterion == Criterion::kRestricted) {
    // The slopes make it the same wherever the reference is.
    found.loss += std::log(givens_.start ? surface.rate_information : determinant) / 2 +
                  (givens_.start ? 1 : 2) * likelihood_.mean_log_slope();
  }
  return found;
}

Wear WearSearch::Moved(Wear wear, std::span<const int> free, const Point& point) const {
  for (int i = 0; i < std::ssize(free); ++i) {
    wear.*axes_[free[i]].parameter = axes_[free[i]].Value(point[i]);
  }
  return wear;
}

Point WearSearch::Coordinates(const Wear& wear, std::span<const int> free) const {
  Point point;
  for (const int i : free) point.push_back(axes_[i].Coordinate(wear.*axes_[i].parameter));
  return point;
}

Objective WearSearch::Along(const Wear& wear, Criterion criterion, std::span<const int> free,
                            Parameter held) {
  Objective objective = {.value = [=, this](const Point& point) {
    return Evaluate(Moved(wear, free, point), criterion, held).loss;
  }};
  for (const int i : free) {
    objective.lower.push_back(axes_[i].lower);
    objective.upper.push_back(axes_[i].upper);
  }
  objective.gradient = std::bind_front(DifferenceGradient, objective);
  return objective;
}

Candidate WearSearch::Improve(const Wear& wear, Criterion criterion, std::span<const int> free,
                              double tolerance, Parameter held) {
  Point point = Coordinates(wear, free);
  if (!free.empty()) {
    Minimize(Along(wear, criterion, free, held), Select(curvature_, free), tolerance, point);
  }
  return Evaluate(Moved(wear, free, point), criterion, held);
}

void WearSearch::MeasureCurvature(const Wear& wear) {
  const std::vector<int> all = all_axes();
  curvature_ = DifferenceCurvature(Along(wear, Criterion::kLikelihood, all, nullptr),
                                   Coordinates(wear, all));
}

// A curvature that was learnt far away can end a search too soon, so it is measured and tried
// again.
Candidate WearSearch::Descend(const Wear& wear) {
  const double tolerance = lives_.reading_count() <= kFewReadings ? 1e-7 : 1e-3;
  Candidate best = Evaluate(wear, Criterion::kLikelihood);
  for (int round = 0; round < 8; ++round) {
    MeasureCurvature(best.wear);
    const double before = best.loss;
    best = Improve(best.wear, Criterion::kLikelihood, all_axes(), tolerance);
    if (!(before - best.loss > 100 * tolerance)) break;
  }
  return best;
}

Candidate WearSearch::FindLikeliest() {
  const auto better = [](const Candidate& a, const Candidate& b) {
    return b.loss < a.loss || std::isnan(a.loss) ? b : a;
  };
  const auto split = [&](double share) { return Split(beginning_.guess, givens_, share); };
  if (near_) {
    return Descend(better(Evaluate(*near_, Criterion::kLikelihood),
                          Evaluate(split(0.5), Criterion::kLikelihood))
                       .wear);
  }
  // Noise can be explained by the gauge or by diffusion, and each may have an optimum of its own.
  Candidate best = better(Descend(split(0.05)), Descend(split(0.99)));
  for (int round = 0; round < 2 && givens_.form == Form::kPowerLaw; ++round) {
    likelihood_.StraightenAt(best.wear);
    best = Descend(best.wear);
  }
  MeasureCurvature(best.wear);
  return best;
}

}  // namespace fettle::fit
