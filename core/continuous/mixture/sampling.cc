#include "core/continuous/mixture/sampling.h"

#include <algorithm>
#include <utility>

#include "core/continuous/episode.h"
#include "core/continuous/filter.h"

namespace fettle::mixture {
namespace {

constexpr float kFailedSlack = 4;

// Where each kind of probe ends, among the `kProbeKinds`. The rest are remote. A visited belief is
// a blend of its successors, so a fit that is right at those is right at it too.
constexpr int kVisited = 1;
constexpr int kSuccessors = 5;
constexpr int kDisplaced = 7;

int DrawAction(const ContinuousModel& model, Random& random) {
  return random.Below(static_cast<int>(model.actions.size()));
}
int DrawInspection(const ContinuousModel& model, Random& random) {
  return random.Below(static_cast<int>(model.inspections.size()));
}

}  // namespace

std::vector<Visit> Walk(const ContinuousPolicy& policy, int length, Exploration exploration,
                        Random& random, Budget& budget) {
  const ContinuousModel& model = policy.model();
  const std::unique_ptr<Pilot> pilot = policy.NewPilot();
  Episode episode(model, model.InitialBelief(), random);
  std::vector<Visit> visits;
  while (std::ssize(visits) < length && !episode.ended() && !budget.Spent()) {
    Choice choice = pilot->Choose(episode.belief());
    visits.push_back({episode.belief(), choice});
    const Gate gate = {model, episode.belief().standing()};
    if (random.Uniform() < exploration.action) {
      const int action = DrawAction(model, random);
      if (gate.Opens(action, choice.inspection)) choice.action = action;
    }
    if (random.Uniform() < exploration.inspection) {
      const int inspection = DrawInspection(model, random);
      if (gate.Opens(choice.action, inspection)) choice.inspection = inspection;
    }
    episode.Step(choice.action, choice.inspection, random);
  }
  return visits;
}

Point BeliefSampler::DrawProbe(int index, Random& random) const {
  constexpr int kFailedEvery = 32;
  if (model_.announces_failure() && index % kFailedEvery == 0) return DrawFailed(random);
  const int kind = index % kProbeKinds;
  if (kind < kVisited) return {Pick(visits_, random).belief};
  if (kind < kSuccessors) return {DrawSuccessor(random), kNearSlack};
  if (kind < kDisplaced) return {DrawDisplaced(random), kNearSlack};
  return DrawRemote(random);
}

// A lookahead meets the successors of every choice, the unlikely ones included.
Belief BeliefSampler::DrawSuccessor(Random& random) const {
  constexpr double kNoiseFactor = 1.5;
  const Visit& visit = Pick(visits_, random);
  const int action = random.Uniform() < 0.5 ? visit.choice.action : DrawAction(model_, random);
  const int inspection = DrawInspection(model_, random);
  Noise noise = DrawNoise(model_.size(), random);
  noise.move = Scaled(noise.move, kNoiseFactor);
  noise.inspection *= kNoiseFactor;
  const Vector state = DrawState(visit.belief.mixture, random);
  const Arrival arrival = Arrive(model_, model_.Land(state, action), inspection, noise);
  return UpdateBelief(model_, visit.belief, {action, inspection, arrival.seen, arrival.failed})
      .belief;
}

// Mostly narrower too: a fit that is right on average under a wide belief may dip within it.
Belief BeliefSampler::DrawDisplaced(Random& random) const {
  constexpr double kJitter = 0.02;  // Of the domain.
  Belief belief = {.mixture = Pick(visits_, random).belief.mixture};
  Gaussian gaussian = Pick(belief.mixture, random);
  gaussian.weight = 1;
  gaussian.mean = Moved(Scaled(DrawState({gaussian}, random), 1.5), -0.5, gaussian.mean);
  const double factor = LogUniform(0.01, 1.5, random);
  for (int i = 0; i < gaussian.size; ++i) {
    gaussian.mean[i] += kJitter * domain_.width(i) * random.Normal();
    gaussian.covariance[i] = Scaled(gaussian.covariance[i], factor);
  }
  gaussian.mean = domain_.Nearest(gaussian.mean);
  belief.mixture = {gaussian};
  return belief;
}

Point BeliefSampler::DrawRemote(Random& random) const {
  Gaussian gaussian = Moments(Pick(visits_, random).belief.mixture);
  const bool everywhere = random.Uniform() < 0.5;
  const int only = random.Below(gaussian.size);
  for (int i = 0; i < gaussian.size; ++i) {
    if (!everywhere && i != only) continue;
    // A little beyond each end, so that the ends themselves get probes.
    gaussian.mean[i] = domain_.min[i] + (1.1 * random.Uniform() - 0.05) * domain_.width(i);
    for (int j = 0; j < gaussian.size; ++j)
      gaussian.covariance[i][j] = gaussian.covariance[j][i] = 0;
    const double widest = random.Uniform() < 0.25 ? 0.5 : 0.1;
    gaussian.covariance[i][i] = std::pow(LogUniform(0.005, widest, random) * domain_.width(i), 2);
  }
  gaussian.mean = domain_.Nearest(gaussian.mean);
  return {{.mixture = {gaussian}}, kRemoteSlack};
}

Point BeliefSampler::DrawFailed(Random& random) const {
  constexpr int kTries = 8;
  const auto margin = [&](const Visit* visit) {
    return model_.failure->margin(Moments(visit->belief.mixture).mean);
  };
  std::array<const Visit*, kTries> tried;
  for (const Visit*& visit : tried) visit = &Pick(visits_, random);
  const Visit& nearest = *std::ranges::max(tried, {}, margin);
  const StepReport report = {.action = DrawAction(model_, random), .failed = true};
  return {UpdateBelief(model_, nearest.belief, report).belief, kFailedSlack};
}

}  // namespace fettle::mixture
