#include "core/decision/continuous/failure_sampler.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

#include "core/continuous/episode.h"
#include "core/decision/continuous/asset.h"

namespace fettle::decision {
namespace {

// In sd: a nearer failure needs no shift, and a further one has no chance that matters.
constexpr double kNear = 0.8;
constexpr double kFar = 12;

// Steps are aimed at until neighbours are this close, in sd and as a share of the whole.
constexpr double kAimGap = 0.7;
constexpr int kLeastPieces = 8;
constexpr int kMostAims = 32;
constexpr int kFirstAimsRatio = 4;

constexpr double kMostMoves = 2e6;  // In all searches. With fewer shifts, errors are only wider.
constexpr int kMostRounds = 12;
constexpr int kMostHalvings = 6;
constexpr double kCloseEnough = 0.1;  // In sd.
constexpr double kNudge = 1e-6;       // In widths of the range.

// A curved limit may be met in several ways. Searches start this many sd out along each variable,
// and two ways are one if their cosine is above `kAlike`.
constexpr double kAside = 3;
constexpr double kAlike = 0.9;

}  // namespace

FailureSampler::FailureSampler(const ContinuousModel& model, const Mixture& from,
                               std::vector<int> actions, Aim aim, const Halted& halted)
    : model_(model),
      from_(from),
      halted_(halted),
      whole_(Moments(from)),
      actions_(std::move(actions)) {
  if (aim == Aim::kEveryStep) {
    AimAtEveryStep();
  } else {
    AimAt(static_cast<int>(actions_.size()));
  }
  plain_turns_ = std::max<std::size_t>(1, 2 * tilts_.size() / 3);
}

bool FailureSampler::Tired() const { return moves_ > kMostMoves || halted_(); }

double FailureSampler::MarginUnder(const Shift& shift) {
  states_.assign(1, Moved(whole_.mean, 1, CovarianceWith(whole_, shift.pull)));
  for (std::size_t k = 0; k < shift.noise.size(); ++k)
    states_.push_back(Settle(model_, model_.Land(states_.back(), actions_[k]), shift.noise[k]));
  moves_ += shift.noise.size();
  return model_.failure->margin(states_.back());
}

FailureSampler::Shift FailureSampler::Slope(const Shift& shift) {
  const auto gradient = [&](const auto& function, const Vector& state, double value) {
    Vector slope{};
    for (int i = 0; i < model_.size(); ++i) {
      const double nudge = kNudge * model_.range.width(i);
      slope[i] = (function(Moved(state, nudge, kIdentity[i])) - value) / nudge;
    }
    return slope;
  };
  const StateFunction& margin = model_.failure->margin;
  Shift slope = {gradient(margin, states_.back(), margin(states_.back())), shift.noise};
  for (int k = static_cast<int>(shift.noise.size()) - 1; k >= 0; --k) {
    const Landing landing = model_.Land(states_[k], actions_[k]);
    for (int i = 0; i < model_.size(); ++i) slope.noise[k][i] = slope.pull[i] * landing.sd[i];
    const auto effect = [&](const Vector& state) {
      return Dot(slope.pull, Settle(model_, model_.Land(state, actions_[k]), shift.noise[k]));
    };
    slope.pull = gradient(effect, states_[k], Dot(slope.pull, states_[k + 1]));
  }
  moves_ += shift.noise.size() * (model_.size() + 1);
  return slope;
}

double FailureSampler::Overlap(const Shift& a, const Shift& b) const {
  double sum = Dot(a.pull, CovarianceWith(whole_, b.pull));
  for (std::size_t k = 0; k < a.noise.size(); ++k) sum += Dot(a.noise[k], b.noise[k]);
  return sum;
}

// Hasofer and Lind's iteration: go to the nearest point where the margin's tangent is 0.
FailureSampler::Shift FailureSampler::Search(Shift shift) {
  double margin = MarginUnder(shift);
  for (int round = 0; round < kMostRounds && !Tired(); ++round) {
    const Shift slope = Slope(shift);
    const double variance = Overlap(slope, slope);
    if (!std::isnormal(variance)) break;
    const double length = (Overlap(slope, shift) - margin) / variance;
    const double sd = std::sqrt(variance);
    // Curved wear may be much nearer than its tangent says, so a long stride is only cut short.
    double share = std::min(1.0, 2 * kFar / std::abs(length * sd));
    const Shift last = shift;
    const double last_miss = std::abs(margin);
    for (int halving = 0; halving <= kMostHalvings; ++halving, share /= 2) {
      const auto blend = [&](const Vector& old, const Vector& toward) {
        return Moved(Scaled(old, 1 - share), share * length, toward);
      };
      shift.pull = blend(last.pull, slope.pull);
      std::ranges::transform(last.noise, slope.noise, shift.noise.begin(), blend);
      margin = MarginUnder(shift);
      if (std::abs(margin) <= std::max(last_miss, kCloseEnough * sd)) break;
    }
    if (std::abs(margin) <= kCloseEnough * sd ||
        (margin < 0 && Overlap(shift, shift) > kFar * kFar))
      break;
  }
  return shift;
}

double FailureSampler::AimAt(int step) {
  const Shift none = {.noise = std::vector<Vector>(step)};
  if (Tired() || MarginUnder(none) >= 0) return kNear;
  std::vector<Shift> found;
  double nearest = kFar;
  const auto search_from = [&](Shift start) {
    Shift shift = Search(std::move(start));
    const double distance = std::sqrt(Overlap(shift, shift));
    if (!(distance > 0 && distance < kFar)) return;
    nearest = std::min(nearest, std::max(distance, kNear));
    const auto is_alike = [&](const Shift& other) {
      return Overlap(shift, other) > kAlike * distance * std::sqrt(Overlap(other, other));
    };
    if (distance > kNear && std::ranges::none_of(found, is_alike))
      found.push_back(std::move(shift));
  };
  search_from(none);
  for (int i = 0; i < model_.size() && !model_.failure->margin.affine() && !Tired(); ++i) {
    const double variance = whole_.covariance[i][i];
    for (const double side : {-kAside, kAside}) {
      search_from({Scaled(kIdentity[i], variance > 0 ? side / std::sqrt(variance) : 0),
                   std::vector(step, Scaled(kIdentity[i], side / std::sqrt(step)))});
    }
  }
  for (Shift& shift : found) Add(std::move(shift));
  return nearest;
}

void FailureSampler::AimAtEveryStep() {
  const int last = static_cast<int>(actions_.size());
  std::map<int, double> distances = {{1, AimAt(1)}};
  std::deque<std::pair<int, int>> gaps;
  for (int step = 1; step < last && distances[step] > kNear;) {
    const int next = std::min(last, step * kFirstAimsRatio);
    distances[next] = AimAt(next);
    gaps.emplace_back(std::exchange(step, next), next);
  }
  for (; !gaps.empty() && distances.size() < kMostAims; gaps.pop_front()) {
    const auto [early, late] = gaps.front();
    const double distance = distances[late];
    // Where risk is steady, each shift helps only the steps near its own.
    const bool wide = distance > kNear && distance < kFar && (late - early) * kLeastPieces > last;
    if (late - early < 2 || (std::abs(distances[early] - distance) <= kAimGap && !wide)) continue;
    const int middle = (early + late) / 2;
    distances[middle] = AimAt(middle);
    gaps.emplace_back(early, middle);
    gaps.emplace_back(middle, late);
  }
}

// The start's density is multiplied by exp(pull . s), which moves and reweighs each component.
void FailureSampler::Add(Shift shift) {
  Tilt tilt = {std::move(shift), from_};
  const Vector& pull = tilt.shift.pull;
  for (Gaussian& component : tilt.start) {
    const Vector move = CovarianceWith(component, pull);
    component.weight = std::log(component.weight) +
                       Dot(pull, Moved(component.mean, -1, whole_.mean)) + Dot(pull, move) / 2;
    component.mean = Moved(component.mean, 1, move);
  }
  const double greatest = std::ranges::max(tilt.start, {}, &Gaussian::weight).weight;
  double sum = 0;
  for (Gaussian& component : tilt.start)
    sum += component.weight = std::exp(component.weight - greatest);
  Normalise(tilt.start);
  tilt.log_scale = greatest + std::log(sum);
  tilts_.push_back(std::move(tilt));
}

double FailureSampler::Weigh(const Vector& start) const {
  const Vector offset = Moved(start, -1, whole_.mean);
  auto density = static_cast<double>(plain_turns_);
  for (const Tilt& tilt : tilts_) {
    double log_ratio = Dot(tilt.shift.pull, offset) - tilt.log_scale;
    for (std::size_t k = 0; k < std::min(noise_.size(), tilt.shift.noise.size()); ++k) {
      const Vector& shift = tilt.shift.noise[k];
      for (int i = 0; i < model_.size(); ++i) log_ratio += shift[i] * (noise_[k][i] - shift[i] / 2);
    }
    density += std::exp(log_ratio);
  }
  return static_cast<double>(plain_turns_ + tilts_.size()) / density;
}

const FailureSampler::Path& FailureSampler::Draw(std::size_t turn, int at_least, Random& random) {
  turn %= tilts_.size() + plain_turns_;
  const Tilt* const tilt = turn < tilts_.size() ? &tilts_[turn] : nullptr;
  const Failure& failure = *model_.failure;
  const Vector start = DrawState(tilt != nullptr ? tilt->start : from_, random);
  path_.failed_at_start = failure.Holds(start);
  path_.failures.clear();
  noise_.clear();
  Vector state = start;
  for (int k = 0; k < actions_.size() && (k < at_least || path_.failures.empty()); ++k) {
    if (HaltedAt(k, halted_)) break;
    Vector& noise = noise_.emplace_back();
    if (tilt != nullptr && k < tilt->shift.noise.size()) noise = tilt->shift.noise[k];
    for (int i = 0; i < model_.size(); ++i) noise[i] += random.Normal();
    state = Settle(model_, model_.Land(state, actions_[k]), noise);
    if (failure.Holds(state)) path_.failures.push_back({k + 1, failure.cost(state)});
  }
  moves_ += noise_.size() + 1;
  if (!path_.failures.empty()) path_.weight = Weigh(start);
  return path_;
}

}  // namespace fettle::decision
