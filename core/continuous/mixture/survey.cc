#include "core/continuous/mixture/survey.h"

#include <algorithm>
#include <cmath>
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

// While policies change fast all probes are replaced in each round. Later each lasts this many.
constexpr int kProbeLife = 3;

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
  points_.assign(CountStages(model_), {});
  for (int step = length - 1; step >= 0; --step) {
    if (budget.Spent()) return;
    for (int walk = 0; walk < (step == 0 ? 1 : walks); ++walk) {
      points_[StageOf(model_, step)].push_back({trails[walk][step].belief});
      visits_.push_back(std::move(trails[walk][step]));
    }
  }
  AddRemotePoints(length, random, budget);
}

// A query may ask about any belief, and a lookahead about those that no good policy comes to.
void Survey::AddRemotePoints(int step, Random& random, Budget& budget) {
  const BeliefSampler sampler(model_, domain_, visits_);
  for (std::vector<Point>& points : points_) {
    std::vector<Point> remote(
        std::max<std::size_t>(kFewestRemote, points.size() / kPointsPerRemote));
    for (std::size_t i = 0; i < remote.size(); ++i) {
      if (budget.Spent()) return;
      const bool failed = model_.announces_failure() && i % kPointsPerRemote == 0;
      remote[i] = failed ? sampler.DrawFailed(random) : sampler.DrawRemote(random);
      remote[i].belief.step = step;
    }
    points.insert(points.begin(), remote.begin(), remote.end());
  }
}

std::vector<Point> Survey::DrawPoints(int stage, int count, Random& random) const {
  std::vector<Point> points = {{model_.InitialBelief()}};
  for (int i = 0; i < count; ++i) points.push_back(Pick(points_[stage], random));
  return points;
}

void Survey::RedrawProbes(int count, Random& random, Budget& budget) {
  probes_.resize(count);
  const BeliefSampler sampler(model_, domain_, visits_);
  const std::uint64_t seed = random();
  budget.ParallelFor(count, [&](int p) {
    const bool due = rounds_ <= kProbeLife || (p / kProbeKinds + rounds_) % kProbeLife == 0;
    if (!(due || probes_[p].forecasts.empty()) || budget.Spent()) return;
    Random own(seed, p);
    Probe probe = {sampler.DrawProbe(p, own)};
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
