#include "core/fit/wear_intervals.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "core/base/numbers.h"
#include "core/gaussian/normal.h"

namespace fettle::fit {
namespace {

constexpr int kFewLives = 2'000;

double StudentQuantile(int freedom, double chance) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return quantile(boost::math::students_t_distribution<double, InDoubles>(freedom), chance);
}

// The distance, at most `room`, at which `root` reaches `target`. It rises from 0, about in
// proportion. Nothing if it does not get there.
std::optional<double> FindCrossing(const std::function<double(double)>& root, double target,
                                   double guess, double room) {
  struct Trial {
    double distance;
    double root;
  };
  Trial inside = {0, 0};
  std::optional<Trial> outside;
  double distance = std::min(guess, room);
  for (int trial = 0; trial < 30 && distance > 0; ++trial) {
    const Trial tried = {distance, root(distance)};
    if (std::abs(tried.root - target) < 0.005 * target && distance < room) {
      return std::min(room, distance * target / tried.root);
    }
    if (tried.root < target) {
      if (distance >= room) return std::nullopt;
      inside = tried;
    } else {
      outside = tried;
    }
    if (outside) {
      const double share = (target - inside.root) / (outside->root - inside.root);
      // Halving now and then keeps a bent curve from being crept along.
      const bool halve = trial % 3 == 2 || !(share > 0);
      distance = std::lerp(inside.distance, outside->distance, halve ? 0.5 : share);
    } else {
      distance = std::min(room, distance * std::min(4.0, target / tried.root));
    }
  }
  return outside ? std::optional(distance) : std::nullopt;
}

// The axes that are searched again at each point of a profile. With many readings that is too slow,
// and needless: the likelihood is then quadratic in the others, whose effect the curvature gives.
std::vector<int> CheapAxes(const WearSearch& search) {
  std::vector<int> cheap = search.all_axes();
  if (search.lives().reading_count() <= kFewReadings) return cheap;
  std::erase_if(cheap, [&](int i) {
    const Parameter parameter = search.axes()[i].parameter;
    return search.lives().size() > kFewLives ||
           (parameter != &Wear::rate_sd && parameter != &Wear::start_sd);
  });
  return cheap;
}

// A profile's coordinate, and its variance by the curvature.
struct Line {
  double middle = 0;
  double lower = -kInfinity;
  double upper = kInfinity;
  double variance = 0;        // With every other parameter free.
  double cheap_variance = 0;  // With only the cheap ones free.
  std::function<double(double)> value = std::identity();
};

Line MeanLine(WearSearch& search, const Candidate& best, Parameter mean,
              std::span<const int> cheap) {
  Line line = {.middle = best.wear.*mean};
  if (mean == &Wear::start && best.wear.reference > 0) line.lower = 1e-7 * best.wear.reference;
  const double own = mean == &Wear::rate
                         ? best.rate_variance
                         : best.start_variance / std::pow(best.wear.Slope(best.wear.start), 2);
  constexpr double kStep = 1e-4;
  Point slopes;
  for (const Axis& axis : search.axes()) {
    Wear moved = best.wear;
    moved.*axis.parameter = axis.Value(axis.Coordinate(moved.*axis.parameter) + kStep);
    slopes.push_back((search.Evaluate(moved, Criterion::kLikelihood).wear.*mean - line.middle) /
                     kStep);
  }
  line.variance = own + VarianceAlong(Inverse(search.curvature()), slopes);
  slopes.resize(cheap.size());  // The cheap axes come first.
  line.cheap_variance = own + VarianceAlong(Inverse(Select(search.curvature(), cheap)), slopes);
  return line;
}

Line AxisLine(const WearSearch& search, const Candidate& best, int index, std::vector<int> cheap) {
  const Axis& axis = search.axes()[index];
  cheap.push_back(index);
  return {.middle = axis.Coordinate(best.wear.*axis.parameter),
          .lower = axis.lower,
          .upper = axis.upper,
          .variance = Inverse(search.curvature())[index][index],
          .cheap_variance = Inverse(Select(search.curvature(), cheap)).back().back(),
          .value = [axis](double coordinate) { return axis.Value(coordinate); }};
}

}  // namespace

Estimate Profile(WearSearch& search, const Optima& optima, Parameter parameter, double confidence) {
  const auto axis = std::ranges::find(search.axes(), parameter, &Axis::parameter);
  const bool is_mean = axis == search.axes().end();
  const int index = static_cast<int>(axis - search.axes().begin());
  const Candidate& best = is_mean ? optima.likeliest : optima.restricted;
  const Criterion criterion = is_mean ? Criterion::kLikelihood : Criterion::kRestricted;
  std::vector<int> cheap = CheapAxes(search);
  const bool exact = cheap.size() == search.axes().size();
  std::erase(cheap, index);
  const Line line =
      is_mean ? MeanLine(search, best, parameter, cheap) : AxisLine(search, best, index, cheap);

  const double tail = (1 + confidence) / 2;
  double target = NormalQuantile(tail);
  if (is_mean) {  // Exact for the mean of a normal sample.
    const int freedom = parameter == &Wear::rate || search.starts() < 2 ? search.rate_freedom()
                                                                        : search.starts() - 1;
    target = std::sqrt((freedom + 1) *
                       std::log1p(std::pow(StudentQuantile(freedom, tail), 2) / freedom));
  }
  double guess = target * std::sqrt(line.variance);
  if (!is_mean) guess = std::min(guess, 1.5);
  if (!exact) target *= std::sqrt(std::max(1.0, line.variance / line.cheap_variance));

  const auto end = [&](double direction, double bound) -> std::optional<double> {
    Wear wear = best.wear;
    const auto root = [&](double distance) {
      Wear from = wear;
      from.*parameter =
          line.value(std::clamp(line.middle + direction * distance, line.lower, line.upper));
      const Candidate found = search.Improve(from, criterion, cheap, 1e-4, parameter);
      const double rise = std::sqrt(2 * std::max(found.loss - best.loss, 0.0));
      if (rise < 1.5 * target) wear = found.wear;
      return rise;
    };
    const std::optional<double> distance =
        FindCrossing(root, target, guess, std::abs(bound - line.middle));
    if (!distance) return std::nullopt;
    return line.value(std::clamp(line.middle + direction * *distance, line.lower, line.upper));
  };
  Estimate estimate = {.value = optima.likeliest.wear.*parameter,
                       .lower = end(-1, line.lower),
                       .upper = end(1, line.upper)};
  if (!is_mean && parameter != &Wear::exponent && !estimate.lower) estimate.lower = 0;
  if (estimate.lower) estimate.lower = std::min(*estimate.lower, estimate.value);
  if (estimate.upper) estimate.upper = std::max(*estimate.upper, estimate.value);
  estimate.identified = estimate.lower && estimate.upper &&
                        (parameter == &Wear::start || *estimate.lower > 0 || *estimate.upper < 0);
  return estimate;
}

Wear Widen(const WearSearch& search, const Candidate& restricted, double horizon) {
  Wear wear = restricted.wear;
  wear.start_sd = std::sqrt(wear.start_sd * wear.start_sd + restricted.start_variance);
  if (search.givens().form == Form::kDrift) {
    wear.diffusion =
        std::sqrt(wear.diffusion * wear.diffusion + restricted.rate_variance * horizon);
  } else {
    // One more unit's rate has a t distribution. This normal one has the same 90% interval.
    wear.rate_sd = std::sqrt(wear.rate_sd * wear.rate_sd + restricted.rate_variance) *
                   StudentQuantile(search.rate_freedom(), 0.95) / NormalQuantile(0.95);
  }
  return wear;
}

}  // namespace fettle::fit
