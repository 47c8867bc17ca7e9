#include "server/report/service.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/continuous/episode.h"

namespace fettle::report {
namespace {

constexpr int kVisits = 3'000;
constexpr int kLeastEpisodes = 6;
constexpr int kBinsPerSide = 16;
constexpr double kBandwidth = 0.12;  // Both as shares of the ranges.
constexpr double kReach = 0.24;

int StepsPerEpisode(const ContinuousModel& model) {
  constexpr double kLeast = 60;
  constexpr double kMost = 1'500;
  return model.horizon ? *model.horizon : std::clamp(2 / (1 - model.discount), kLeast, kMost);
}

void AddTo(Gaussian& sum, double weight, const Gaussian& term) {
  sum.size = term.size;
  sum.mean = Moved(sum.mean, weight, term.mean);
  for (int i = 0; i < term.size; ++i) {
    sum.covariance[i] = Moved(sum.covariance[i], weight, term.covariance[i]);
  }
}

}  // namespace

std::vector<Visit> SimulateService(const ContinuousPolicy& policy, Budget& budget) {
  const ContinuousModel& model = policy.model();
  const int steps = StepsPerEpisode(model);
  std::vector<std::vector<Visit>> episodes(std::max(kLeastEpisodes, kVisits / steps));
  if (!budget.Hold(2 * episodes.size() * steps * sizeof(Visit))) return {};
  budget.ParallelFor(static_cast<int>(episodes.size()), [&](int i) {
    const std::unique_ptr<Pilot> pilot = policy.NewPilot();
    Random random(0, i);
    Episode episode(model, model.InitialBelief(), random);
    bool inspected = false;
    for (int step = 0; step < steps && !budget.Spent(); ++step) {
      const Belief& belief = episode.belief();
      const Choice choice = pilot->Choose(belief);
      episodes[i].push_back(
          {Moments(belief.mixture), belief.standing(), episode.state(), choice, inspected});
      inspected = model.inspections[choice.inspection].kind != Inspection::Kind::kBlind;
      episode.Step(choice.action, choice.inspection, random);
    }
  });
  std::vector<Visit> visits;
  for (const auto& episode : episodes) visits.insert(visits.end(), episode.begin(), episode.end());
  return visits;
}

double Coordinate::Of(const Gaussian& belief) const {
  if (!is_spread) return Shown(Dot(direction, belief.mean));
  return std::sqrt(std::max(0.0, Dot(direction, CovarianceWith(belief, direction))));
}

void Coordinate::Set(double value, Gaussian& belief) const {
  const Vector gain = Scaled(direction, 1 / Dot(direction, direction));
  if (!is_spread) {
    const double wanted = scale ? scale->Value(value) : value;
    belief.mean = Moved(belief.mean, wanted - Dot(direction, belief.mean), gain);
    return;
  }
  const double now = Of(belief);
  // A stretch along the direction, which keeps the correlations.
  const Vector cross = Scaled(CovarianceWith(belief, direction), now > 0 ? value / now - 1 : 0);
  for (int i = 0; i < belief.size; ++i) {
    for (int j = 0; j < belief.size; ++j) {
      belief.covariance[i][j] += gain[i] * cross[j] + cross[i] * gain[j] +
                                 gain[i] * gain[j] * (value - now) * (value - now);
    }
  }
}

TypicalBeliefs::TypicalBeliefs(std::span<const Visit> visits, std::array<Coordinate, 2> coordinates,
                               std::array<Extent, 2> ranges)
    : coordinates_(coordinates), ranges_(ranges) {
  std::map<std::array<double, 2>, Bin> bins;
  for (const Visit& visit : visits) {
    std::array<double, 2> shares{};
    for (const int k : {0, 1}) {
      shares[k] = (coordinates[k].Of(visit.belief) - ranges[k].low) / ranges[k].width();
    }
    if (!std::isfinite(shares[0] + shares[1])) continue;
    Bin& bin = bins[{std::floor(kBinsPerSide * shares[0]), std::floor(kBinsPerSide * shares[1])}];
    ++bin.count;
    for (const int k : {0, 1}) bin.shares[k] += shares[k];
    AddTo(bin.belief, 1, visit.belief);
    bin.since_inspection += visit.standing.counters.since_inspection;
  }
  for (const auto& entry : bins) bins_.push_back(entry.second);
}

std::optional<Belief> TypicalBeliefs::At(std::array<double, 2> shares) const {
  Bin near;
  double nearest = kReach;
  for (const Bin& bin : bins_) {
    const double distance =
        std::hypot(bin.shares[0] / bin.count - shares[0], bin.shares[1] / bin.count - shares[1]);
    nearest = std::min(nearest, distance);
    const double weight = std::exp(-0.5 * std::pow(distance / kBandwidth, 2));
    near.count += weight * bin.count;
    AddTo(near.belief, weight, bin.belief);
    near.since_inspection += weight * bin.since_inspection;
  }
  if (nearest >= kReach) return std::nullopt;
  Gaussian typical;
  AddTo(typical, 1 / near.count, near.belief);
  for (const int k : {0, 1}) coordinates_[k].Set(ranges_[k].At(shares[k]), typical);
  const int since_inspection = static_cast<int>(std::lround(near.since_inspection / near.count));
  return Belief{.mixture = {typical}, .counters = {.since_inspection = since_inspection}};
}

}  // namespace fettle::report
