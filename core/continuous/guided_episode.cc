#include "core/continuous/guided_episode.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/continuous/episode.h"
#include "core/continuous/moments.h"
#include "core/gaussian/normal.h"

namespace fettle {
namespace {

constexpr double kRuinous = 30;  // Times the value.

// How hard an episode looks for what is rare.
struct Search {
  double widening;  // Of the draws' sd, multiplied over all axes.
  double zeal;      // The further paths for a feared loss the size of the value.
  double most_paths;
};
constexpr Search kOrdinary = {.widening = 1, .zeal = 2, .most_paths = 4};
constexpr Search kForRuin = {.widening = 3, .zeal = 12, .most_paths = 12};

constexpr int kPairs = 6;
constexpr int kOpeningComponents = 4;

// Paths that deserve less than this in all take their chance of ending.
constexpr double kLeastDeserved = 0.25;

// A lighter path is too rare to say where the policy goes.
constexpr double kTypicalWeight = 0.01;

// Keeps these episodes apart from plain ones of the same seed.
constexpr std::uint64_t kStreams = std::uint64_t{1} << 62;

// Independent standard normals. A sum over a set of draws, with their weights, is unbiased.
struct Draw {
  std::array<double, kMaxVariables + 1> normals{};
  double weight = 1;
};

// Antithetic pairs on a Latin hypercube.
void DrawPairs(int axes, double widening, Random& random, std::vector<Draw>& draws) {
  draws.assign(axes == 0 ? 1 : 2 * kPairs, {});
  if (axes == 0) return;
  const double stretch = std::pow(widening, 1.0 / axes);
  std::array<int, kPairs> strata;
  std::array<double, kPairs> squares{};
  std::iota(strata.begin(), strata.end(), 0);
  for (int axis = 0; axis < axes; ++axis) {
    const double offset = random.Uniform();
    std::uint64_t signs = random();
    for (int pair = 0; pair < kPairs; ++pair, signs >>= 1) {
      std::swap(strata[pair], strata[pair + random.Below(kPairs - pair)]);
      const double size = stretch * NormalQuantile((strata[pair] + offset) / (2 * kPairs));
      squares[pair] += size * size;
      draws[pair].normals[axis] = (signs & 1) == 0 ? size : -size;
      draws[kPairs + pair].normals[axis] = -draws[pair].normals[axis];
    }
  }
  for (int pair = 0; pair < kPairs; ++pair) {
    draws[pair].weight = draws[kPairs + pair].weight =
        widening / (2 * kPairs) * std::exp(squares[pair] * (1 / (stretch * stretch) - 1) / 2);
  }
}

// The draw's normals go to the variables that have noise, and the next one to the inspection.
Noise AsNoise(const Draw& draw, const Landing& landing) {
  Noise noise;
  int axis = 0;
  for (int i = 0; i < kMaxVariables; ++i) {
    if (landing.sd[i] > 0) noise.move[i] = draw.normals[axis++];
  }
  noise.inspection = draw.normals[axis];
  return noise;
}

// With G the pilot's guess, the total cost has the mean of
//   E[c_0 + discount G_1]  +  sum over t >= 1 of discount^t (c_t + discount E[G_t+1 | s_t] - G_t),
// because the guesses cancel. The better the guess, the smaller each term of the sum.
class Sampler {
 public:
  // Reaching step t with chance discount^t stands in for the discount, and leaves no bias.
  Sampler(const ContinuousModel& model, Pilot& pilot, Random random, double survival)
      : model_(model), pilot_(pilot), random_(random), survival_(survival) {}

  std::optional<EpisodeTotals> Run(Budget& budget) {
    paths_.push_back({Episode(model_, model_.InitialBelief(), Moments(model_.initial).mean)});
    Open(paths_.front());
    for (double chance = model_.discount; chance >= survival_ && GoOn();
         chance *= model_.discount) {
      for (Path& path : paths_) {
        if (budget.Spent()) return std::nullopt;
        path.choice = pilot_.Choose(path.episode.belief());
        const double expected = ProbeStep(path, path.episode.state(), path.weight);
        totals_.cost += path.weight * (expected - path.guess);
      }
    }
    return totals_;
  }

 private:
  struct Path {
    Episode episode;
    double guess = 0;
    double weight = 1;
    Choice choice;
  };

  // One way that a path's step may turn out.
  struct Probe {
    const Path* from = nullptr;
    Arrival arrival;
    double guess = 0;
    double weight = 0;
    double importance = 0;  // The paths that a unit of weight deserves.
  };

  // The first choice is the same whatever the state, so it can be tried on many.
  void Open(Path& start) {
    start.choice = pilot_.Choose(start.episode.belief());
    first_value_ = start.choice.value;
    search_ = RisksRuin(model_, first_value_) ? kForRuin : kOrdinary;
    totals_ = {.cost = first_value_,
               .visited = {model_.size(), start.episode.state(), start.episode.state()}};
    const int count = std::min(static_cast<int>(model_.initial.size()), kOpeningComponents);
    const double offset = random_.Uniform();
    std::vector<Draw> draws;
    for (int i = 0; i < count; ++i) {
      const Gaussian& component =
          model_.initial[DrawPosition(model_.initial, (i + offset) / count, &Gaussian::weight)];
      const SquareRoot root = FindSquareRoot(component);
      DrawPairs(root.rank, search_.widening, random_, draws);
      for (const Draw& draw : draws) {
        Vector state = component.mean;
        for (int k = 0; k < root.rank; ++k) state = Moved(state, draw.normals[k], root.axes[k]);
        const double weight = draw.weight / count;
        const double expected = model_.FailureCost(state) + ProbeStep(start, state, weight);
        totals_.cost += weight * (expected - first_value_);
      }
    }
  }

  // An unbiased estimate of this step's cost, the next step's failure cost, and the guess beyond.
  // Keeps the probes that it is made from.
  double ProbeStep(const Path& path, const Vector& state, double weight) {
    const Choice& choice = path.choice;
    const double running = model_.RunningCost(state, choice.action, choice.inspection);
    Count(state, running, weight);
    if (model_.horizon == path.episode.belief().step + 1) return running;

    const Landing landing = model_.Land(state, choice.action);
    // The closed form also counts failures too rare for any probe to meet.
    const bool closed_form =
        model_.failure && model_.failure->margin.affine() && model_.failure->cost.affine();
    const auto make_probe = [&](const Draw& draw) {
      const Arrival arrival = Arrive(model_, landing, choice.inspection, AsNoise(draw, landing),
                                     Chances::kInterpolated);
      const double guess = pilot_.GuessCostToGo(arrival.state, arrival.failed, arrival.seen);
      return Probe{&path, arrival, guess, weight * draw.weight, Importance(guess, choice)};
    };
    const auto cost_of = [&](const Probe& probe) {
      return probe.guess + (closed_form ? 0 : model_.FailureCost(probe.arrival.state));
    };
    // The weights of widened draws sum to 1 only on average, so they are applied to differences.
    const double usual = search_.widening > 1 ? cost_of(make_probe({})) : 0;
    double ahead = usual;
    DrawPairs(CountNoises(landing, choice.inspection), search_.widening, random_, draws_);
    for (const Draw& draw : draws_) {
      ahead += draw.weight * (cost_of(probes_.emplace_back(make_probe(draw))) - usual);
    }
    if (closed_form)
      ahead += ExpectedFailureCost(*model_.failure, AsGaussian(landing, model_.size()));
    return running + model_.discount * ahead;
  }

  int CountNoises(const Landing& landing, int inspection) const {
    const auto moves = std::ranges::count_if(landing.sd, [](double sd) { return sd > 0; });
    const bool sees = model_.inspections[inspection].kind != Inspection::Kind::kBlind;
    return static_cast<int>(moves) + (sees ? 1 : 0);
  }

  void Count(const Vector& state, double running_cost, double weight) {
    totals_.gross_cost += weight * (std::abs(running_cost) + std::abs(model_.FailureCost(state)));
    totals_.steps += weight;
    totals_.steps_out_of_range += model_.range.Nearest(state) == state ? 0 : weight;
    if (weight > kTypicalWeight) Include(state, totals_.visited);
  }

  // The guess errs most where the state is worse than the policy believes, and where it is far
  // worse than at the start.
  double Importance(double guess, const Choice& choice) const {
    constexpr double kGreatest = 1e30;
    const double size = std::abs(first_value_) + std::numeric_limits<double>::min();
    const double feared =
        std::max(0.0, guess - choice.value) + std::max(0.0, guess - first_value_ - size);
    return 1 + std::min(search_.zeal * feared / size, kGreatest);
  }

  // The paths go on from some of the probes: from more of the important ones, each for a smaller
  // stake. False if none does.
  bool GoOn() {
    double deserved = 0;
    for (const Probe& probe : probes_) deserved += probe.weight * probe.importance;
    const double spacing =
        deserved < kLeastDeserved
            ? 1
            : deserved / std::clamp(std::round(deserved), 1.0, search_.most_paths);
    std::vector<Path> next;
    double mark = spacing * random_.Uniform();
    for (const Probe& probe : probes_) {
      mark -= probe.weight * probe.importance;
      while (mark < 0) {
        const Choice& choice = probe.from->choice;
        next.push_back({probe.from->episode, probe.guess, spacing / probe.importance});
        next.back().episode.Advance(choice.action, choice.inspection, probe.arrival);
        mark += spacing;
      }
    }
    probes_.clear();
    paths_.swap(next);
    return !paths_.empty();
  }

  const ContinuousModel& model_;
  Pilot& pilot_;
  Random random_;
  double survival_;
  double first_value_ = 0;
  Search search_ = kOrdinary;
  EpisodeTotals totals_;
  std::vector<Path> paths_;
  std::vector<Probe> probes_;  // Of all paths.
  std::vector<Draw> draws_;
};

}  // namespace

bool RisksRuin(const ContinuousModel& model, double value) {
  return std::ranges::any_of(std::array{model.range.min, model.range.max}, [&](const Vector& end) {
    const double worst = model.cost(end) + (model.failure ? model.failure->cost(end) : 0);
    return worst > kRuinous * std::abs(value);
  });
}

std::optional<EpisodeTotals> RunGuidedEpisode(const ContinuousModel& model, Pilot& pilot,
                                              std::uint64_t seed, std::int64_t number,
                                              Budget& budget) {
  if (budget.Spent()) return std::nullopt;
  // Golden-ratio steps spread the lengths evenly.
  const double first = Random(seed, kStreams - 1).Uniform();
  const double survival = 1 - std::fmod(first + static_cast<double>(number) * std::numbers::phi, 1);
  return Sampler(model, pilot, Random(seed, kStreams + number), survival).Run(budget);
}

void Include(const Vector& point, Range& box) {
  for (int i = 0; i < box.size; ++i) {
    box.min[i] = std::min(box.min[i], point[i]);
    box.max[i] = std::max(box.max[i], point[i]);
  }
}

}  // namespace fettle
