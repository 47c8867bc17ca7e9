#include "core/continuous/check.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/base/episode_batch.h"
#include "core/base/tally.h"
#include "core/continuous/episode.h"
#include "core/continuous/moments.h"
#include "core/gaussian/normal.h"

namespace fettle {
namespace {

// The residuals are heavy-tailed, so a standard error from fewer steps than this is not trusted.
constexpr double kFirstBatchSteps = 24'000;
constexpr int kMinBatch = 128;
constexpr int kMaxBatch = 16'384;
constexpr int kEpisodesPerTask = 8;

constexpr int kProbePairs = 6;
constexpr int kProbes = 2 * kProbePairs;
constexpr int kOpeningStates = 16;

// A lighter path is too rare to say where the policy goes.
constexpr double kTypicalWeight = 0.01;

// Keeps these episodes apart from those that `Simulate` runs for the same seed.
constexpr std::uint64_t kStreams = std::uint64_t{1} << 62;

// Antithetic pairs on a Latin hypercube. Each probe by itself is standard normal.
std::array<Noise, kProbes> DrawNoises(int size, Random& random) {
  std::array<Noise, kProbes> probes;
  std::array<int, kProbePairs> strata;
  std::iota(strata.begin(), strata.end(), 0);
  for (int axis = 0; axis <= size; ++axis) {
    const double offset = random.Uniform();
    std::uint64_t signs = random();
    for (int pair = 0; pair < kProbePairs; ++pair, signs >>= 1) {
      std::swap(strata[pair], strata[pair + random.Below(kProbePairs - pair)]);
      const double draw = NormalQuantile((strata[pair] + offset) / kProbes);
      for (const int side : {0, 1}) {
        Noise& probe = probes[2 * pair + side];
        (axis < size ? probe.move[axis] : probe.inspection) = (signs & 1) == side ? draw : -draw;
      }
    }
  }
  return probes;
}

void Widen(Range& box, const Vector& min, const Vector& max) {
  for (int i = 0; i < box.size; ++i) {
    box.min[i] = std::min(box.min[i], min[i]);
    box.max[i] = std::max(box.max[i], max[i]);
  }
}

struct Sample {
  double cost = 0;
  double gross_cost = 0;
  double steps = 0;
  double steps_out_of_range = 0;
  Range visited;
};

// With G the pilot's guess, the total cost has the mean of
//   E[c_0 + discount G_1]  +  sum over t >= 1 of discount^t (c_t + discount E[G_t+1 | s_t] - G_t),
// because the guesses cancel. The better the guess, the smaller each term of the sum.
class Sampler {
 public:
  Sampler(const ContinuousModel& model, Pilot& pilot, Random random)
      : model_(model), pilot_(pilot), random_(random) {}

  // Reaching step t with chance discount^t stands in for the discount, and leaves no bias.
  std::optional<Sample> Run(double survival, Budget& budget) {
    Decide(model_.InitialBelief());
    // The first choice is the same whatever the state, so it can be tried on many.
    Sample sample = {.cost = choice_.value};
    std::array<Probe, kOpeningStates> openings;
    for (Probe& opening : openings) {
      const auto [state, weight] = DrawStateFromTails(model_.initial, random_);
      opening = {{state}, model_.FailureCost(state) + ExpectStep(state), weight};
      sample.cost += weight * (opening.guess - choice_.value) / kOpeningStates;
    }
    double weight = 1;
    Episode episode(model_, model_.InitialBelief(), Pick(openings, weight).arrival.state);
    sample.visited = {model_.size(), episode.state(), episode.state()};
    std::optional<double> guess;
    for (double chance = 1; chance >= survival; chance *= model_.discount) {
      if (budget.Spent()) return std::nullopt;
      const Vector state = episode.state();
      if (guess) Decide(episode.belief());
      const double expected = ExpectStep(state);
      if (guess) sample.cost += weight * (expected - *guess);
      sample.gross_cost +=
          weight * (std::abs(model_.RunningCost(state, choice_.action, choice_.inspection)) +
                    std::abs(model_.FailureCost(state)));
      sample.steps += weight;
      sample.steps_out_of_range += episode.in_range() ? 0 : weight;
      if (weight > kTypicalWeight) Widen(sample.visited, state, state);
      if (last_) break;
      const Probe& next = Pick(probes_, weight);
      guess = next.guess;
      episode.Advance(choice_.action, choice_.inspection, next.arrival);
    }
    return sample;
  }

 private:
  struct Probe {
    Arrival arrival;
    double guess = 0;
    double weight = 1;
  };

  void Decide(const Belief& belief) {
    choice_ = pilot_.Choose(belief);
    last_ = model_.horizon == belief.step + 1;
    size_ = std::max(size_, std::abs(choice_.value));
  }

  // An unbiased estimate of this step's cost, the next step's failure cost, and the guess beyond.
  double ExpectStep(const Vector& state) {
    const double running = model_.RunningCost(state, choice_.action, choice_.inspection);
    if (last_) return running;
    const Landing landing = model_.Land(state, choice_.action);
    // The closed form also counts failures too rare for any probe to meet.
    const bool closed_form =
        model_.failure && model_.failure->margin.affine() && model_.failure->cost.affine();
    const std::array<Noise, kProbes> noises = DrawNoises(model_.size(), random_);
    double ahead = 0;
    for (int i = 0; i < kProbes; ++i) {
      Arrival& arrival = probes_[i].arrival;
      arrival = Arrive(model_, landing, choice_.inspection, noises[i], Chances::kInterpolated);
      const double guess = probes_[i].guess =
          pilot_.GuessCostToGo(arrival.state, arrival.failed, arrival.seen);
      ahead += (guess + (closed_form ? 0 : model_.FailureCost(arrival.state))) / kProbes;
    }
    if (closed_form)
      ahead += ExpectedFailureCost(*model_.failure, AsGaussian(landing, model_.size()));
    return running + model_.discount * ahead;
  }

  // The episode goes on from one of the probes. Favouring those that the guess fears, and lowering
  // the weight to match, visits the rare paths to a dear failure often, and each for a small stake.
  template <std::size_t kCount>
  const Probe& Pick(const std::array<Probe, kCount>& probes, double& weight) {
    std::array<double, kCount> cumulative;
    const auto appeal = [&](const Probe& probe) {
      return std::max(size_ / 2, probe.guess - choice_.value) + std::numeric_limits<double>::min();
    };
    std::transform_inclusive_scan(probes.begin(), probes.end(), cumulative.begin(), std::plus(),
                                  [&](const Probe& probe) { return probe.weight * appeal(probe); });
    const double mark = random_.Uniform() * cumulative.back();
    const Probe& picked = probes[std::lower_bound(cumulative.begin(), cumulative.end() - 1, mark) -
                                 cumulative.begin()];
    weight *= cumulative.back() / (kCount * appeal(picked));
    return picked;
  }

  const ContinuousModel& model_;
  Pilot& pilot_;
  Random random_;
  Choice choice_;
  bool last_ = false;
  double size_ = 0;  // Of the policy's values so far.
  std::array<Probe, kProbes> probes_;
};

}  // namespace

Measurement Measure(const ContinuousPolicy& policy, std::uint64_t seed, Budget& budget,
                    const std::function<bool(const Measurement&)>& enough) {
  const ContinuousModel& model = policy.model();
  const double first_survival = Random(seed, kStreams - 1).Uniform();
  const auto new_runner = [&] {
    return [&, pilot = policy.NewPilot()](std::int64_t episode) {
      // Golden-ratio steps spread the episodes' lengths evenly.
      const double survival =
          1 - std::fmod(first_survival + static_cast<double>(episode) * std::numbers::phi, 1);
      return Sampler(model, *pilot, Random(seed, kStreams + episode)).Run(survival, budget);
    };
  };
  const double length = std::min<double>(1 / std::max(1 - model.discount, 1e-9),
                                         model.horizon.value_or(std::numeric_limits<int>::max()));
  const int first_batch = std::clamp(static_cast<int>(kFirstBatchSteps / length), kMinBatch, 4096);

  Tally cost;
  Tally gross_cost;
  double steps = 0;
  double steps_out_of_range = 0;
  Measurement measured = {.standard_error = cost.standard_error()};
  do {
    const auto count = cost.count() == 0
                           ? first_batch
                           : std::clamp<std::int64_t>(cost.count() / 3, kMinBatch, kMaxBatch);
    for (const Sample& sample : RunEpisodes<Sample>(cost.count(), static_cast<int>(count),
                                                    kEpisodesPerTask, budget, new_runner)) {
      if (cost.count() == 0) measured.visited = sample.visited;
      cost.Add(sample.cost);
      gross_cost.Add(sample.gross_cost);
      steps += sample.steps;
      steps_out_of_range += sample.steps_out_of_range;
      Widen(measured.visited, sample.visited.min, sample.visited.max);
    }
    // Too few episodes to trust are as good as none.
    if (cost.count() < first_batch) break;
    measured = {cost.mean(),       cost.standard_error(),      cost.count(),
                gross_cost.mean(), steps_out_of_range / steps, measured.visited};
  } while (std::isfinite(measured.standard_error) && !enough(measured) && !budget.Spent());
  return measured;
}

}  // namespace fettle
