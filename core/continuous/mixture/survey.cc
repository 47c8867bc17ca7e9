#include "core/continuous/mixture/survey.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace fettle::mixture {
namespace {

constexpr int kFewestWalks = 8;
constexpr double kShortestWalk = 4;
constexpr double kLongestWalk = 200;

constexpr Exploration kUsual = {.action = 0.03, .inspection = 0.1};
constexpr Exploration kBold = {.action = 0.15, .inspection = 0.4};
constexpr Exploration kFirst = {.action = 0.3, .inspection = 1};  // The first policy is blind.
constexpr int kBoldEvery = 4;

constexpr int kPointsPerRemote = 8;
constexpr int kFewestRemote = 4;

// While policies change fast, all probes are replaced in each round. Later they last up to so many
// rounds, since each that goes leaves a gap.
constexpr int kFirstRounds = 2;
constexpr int kLongestLife = 8;

// A round puts so many probes where the last audit found the values too low, each the loneliest of
// a few. More would crowd out the rest.
constexpr int kFlaws = 48;
constexpr int kFlawCandidates = 3;
constexpr int kFlawLife = 10;

// Any other probe is the loneliest of this many draws.
constexpr int kCandidates = 12;

}  // namespace

void Survey::WidenDomain(const Range& visited) {
  // One runaway episode must not spread the probes thin.
  for (int i = 0; i < domain_.size; ++i) {
    const double width = domain_.width(i);
    domain_.min[i] = std::clamp(visited.min[i], domain_.min[i] - width, domain_.min[i]);
    domain_.max[i] = std::clamp(visited.max[i], domain_.max[i], domain_.max[i] + width);
  }
}

bool Survey::FollowVisits() {
  constexpr double kNoticeable = 0.005;
  constexpr double kMargin = 0.1;  // Of the width.
  Range visited = domain_;
  double outside = 0;
  for (const Visit& visit : visits_) {
    const Vector mean = Moments(visit.belief.mixture).mean;
    const Vector nearest = domain_.Nearest(mean);
    bool far = false;
    for (int i = 0; i < visited.size; ++i) {
      visited.min[i] = std::min(visited.min[i], mean[i]);
      visited.max[i] = std::max(visited.max[i], mean[i]);
      far |= std::abs(mean[i] - nearest[i]) > kMargin * domain_.width(i);
    }
    outside += far ? 1 : 0;
  }
  if (outside <= kNoticeable * static_cast<double>(visits_.size())) return false;
  WidenDomain(visited);
  return true;
}

void Survey::Explore(const ContinuousPolicy& policy, int count, Random& random, Budget& budget) {
  const int length = model_.horizon.value_or(
      static_cast<int>(std::clamp(EffectiveLength(model_), kShortestWalk, kLongestWalk)));
  const int walks = std::max(kFewestWalks, count / length);
  const std::uint64_t seed = random();
  std::vector<std::vector<Visit>> trails(walks);
  budget.ParallelFor(walks, [&](int walk) {
    Random own(seed, walk);
    const Exploration exploration = rounds_ == 0 ? kFirst : walk % kBoldEvery == 0 ? kBold : kUsual;
    trails[walk] = Walk(policy, length, exploration, own, budget);
  });
  ++rounds_;
  points_.assign(calendar_.stages(), {});
  for (int step = length - 1; step >= 0; --step) {
    if (budget.Spent()) return;
    for (int walk = 0; walk < (step == 0 ? 1 : walks); ++walk) {
      points_[calendar_.StageOf(trails[walk][step].belief)].push_back({trails[walk][step].belief});
      visits_.push_back(std::move(trails[walk][step]));
    }
  }
  AddRemotePoints(length, random, budget);
}

// A query may ask about any belief, and a lookahead about those that no good policy comes to.
void Survey::AddRemotePoints(int step, Random& random, Budget& budget) {
  const BeliefSampler sampler(model_, domain_, visits_);
  for (std::vector<Point>& points : points_) {
    const auto count = std::max<std::size_t>(kFewestRemote, points.size() / kPointsPerRemote);
    for (std::size_t i = 0; i < count && !budget.Spent(); ++i) {
      if (model_.announces_failure() && i % kPointsPerRemote == 0) {
        points.push_back(sampler.DrawFailed(random));
      } else if (model_.rules.keep_time() && i % 2 == 1) {
        // The policy shuns a stage that is poorly planned, so its beliefs come from the others.
        points.push_back({Pick(visits_, random).belief, kNearSlack});
      } else {
        points.push_back(sampler.DrawRemote(random));
      }
      points.back().belief.step = step;
    }
  }
}

std::vector<Point> Survey::DrawPoints(int stage, int count, Random& random) const {
  std::vector<Point> points = {{model_.InitialBelief()}};
  if (model_.announces_failure()) points.push_back({{.mixture = model_.initial, .failed = true}});
  for (int i = 0; i < count; ++i) points.push_back(Pick(points_[stage], random));
  return points;
}

void Survey::PlaceAtFlaws(std::vector<int>& due, Spacer& spacer, Random& random, Points& points) {
  std::vector<const Visit*> flaws;
  for (const Visit& visit : visits_) {
    if (visit.flattery > 0) flaws.push_back(&visit);
  }
  std::ranges::stable_sort(flaws, std::greater(), &Visit::flattery);
  const auto count =
      std::min<std::size_t>({kFlaws, flaws.size() / kFlawCandidates, due.size() / 2});
  for (std::size_t f = 0; f < count; ++f) {
    const auto candidates = std::span(flaws).subspan(f * kFlawCandidates, kFlawCandidates);
    std::vector<Spacer::Place> places;
    for (const Visit* flaw : candidates) places.push_back(spacer.PlaceOf(flaw->belief));
    const auto probe = due.begin() + random.Below(static_cast<int>(due.size()));
    points[*probe] = {candidates[spacer.OccupyLoneliest(places)]->belief};
    expiries_[*probe] = rounds_ + kFlawLife;
    due.erase(probe);
  }
}

void Survey::PlaceApart(std::span<const int> due, Spacer& spacer, Random& random, Budget& budget,
                        Points& points) {
  // A candidate has its own stream, so that only its place need be kept.
  const BeliefSampler sampler(model_, domain_, visits_);
  const std::uint64_t seed = random();
  const int candidates = rounds_ == 1 ? 1 : kCandidates;
  const auto draw = [&](int probe, int candidate) {
    Random own(seed, probe * candidates + candidate);
    return sampler.DrawProbe(probe, own);
  };
  std::vector<std::vector<Spacer::Place>> places(due.size());
  budget.ParallelFor(static_cast<int>(due.size()), [&](int i) {
    for (int c = 0; c < candidates && !budget.Spent(); ++c)
      places[i].push_back(spacer.PlaceOf(draw(due[i], c).belief));
  });
  for (std::size_t i = 0; i < due.size() && !budget.Spent(); ++i) {
    points[due[i]] = draw(due[i], spacer.OccupyLoneliest(places[i]));
    expiries_[due[i]] = rounds_ + 1 + (rounds_ > kFirstRounds ? random.Below(kLongestLife) : 0);
  }
}

void Survey::RedrawProbes(int count, Random& random, Budget& budget) {
  if (budget.Spent()) return;
  probes_.resize(count);
  expiries_.resize(count);
  Spacer spacer(domain_, visits_);
  std::vector<int> due;
  for (int p = 0; p < count; ++p) {
    if (rounds_ >= expiries_[p] || probes_[p].forecasts.empty()) {
      due.push_back(p);
    } else {
      spacer.Occupy(spacer.PlaceOf(probes_[p].point.belief));
    }
  }
  Points points(count);
  if (rounds_ > kFirstRounds) PlaceAtFlaws(due, spacer, random, points);
  PlaceApart(due, spacer, random, budget, points);
  budget.ParallelFor(count, [&](int p) {
    if (!points[p]) return;
    Probe probe = {*std::move(points[p])};
    for (int action = 0; action < std::ssize(model_.actions); ++action) {
      if (budget.Spent()) return;
      probe.forecasts.push_back(forecaster_(probe.point.belief.mixture, action));
    }
    probes_[p] = std::move(probe);
  });
}

std::vector<Gaussian> Survey::DrawSites(int count, std::span<const double> misfits,
                                        Random& random) const {
  const auto draw = [&] { return random.Below(static_cast<int>(probes_.size())); };
  const auto misfit = [&](int p) { return p < std::ssize(misfits) ? misfits[p] : 0; };
  std::vector<Gaussian> sites(count);
  for (Gaussian& site : sites) {
    const int worst = std::ranges::max({draw(), draw(), draw()}, {}, misfit);
    site = Pick(probes_[worst].point.belief.mixture, random);
  }
  return sites;
}

std::size_t Survey::Bytes(int probes) const {
  // A visit is also kept as a point.
  std::size_t total = 2 * visits_.size() * (sizeof(Visit) + kTypicalBeliefBytes);
  const std::size_t undrawn = probes - std::min<std::size_t>(probes, probes_.size());
  total += undrawn * CountChoices(model_) * (sizeof(Sight) + kTypicalBeliefBytes);
  for (const Probe& probe : probes_) {
    total += sizeof(Probe) + probe.point.belief.mixture.size() * sizeof(Gaussian);
    for (const Forecast& forecast : probe.forecasts) total += forecast.bytes();
  }
  return total;
}

}  // namespace fettle::mixture
