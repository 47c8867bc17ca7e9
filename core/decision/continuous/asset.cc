#include "core/decision/continuous/asset.h"

#include <algorithm>
#include <cmath>

#include "core/continuous/filter.h"
#include "core/continuous/moments.h"
#include "core/gaussian/normal.h"

namespace fettle::decision {
namespace {

constexpr double kFarOutside = 1e6;  // In widths of the range.
constexpr double kOutOfReach = 8;    // In sd.
constexpr int kMostRedraws = 1'000;

constexpr double kEffortOfChoice = 5;
constexpr double kEffortOfComponent = 0.6;  // In a choice, and again in an update.

// The filter splits a belief until a gauge is straight across each piece, beside its noise.
double EffortOfCurvedGauge(const Inspection& gauge, const Mixture& predicted) {
  constexpr double kEffortOfPiece = 3;
  constexpr double kStraightEnough = 0.02;
  constexpr double kMostPieces = 200;
  double pieces = 0;
  for (const Gaussian& component : predicted) {
    Lineariser linearise(component);
    const double sd = linearise(gauge.sd).mean;
    pieces +=
        std::fmin(kMostPieces, 1 + linearise(gauge.reads).residual / (kStraightEnough * sd * sd));
  }
  return kEffortOfPiece * pieces;
}

std::size_t BytesOf(const Belief& belief) { return belief.mixture.capacity() * sizeof(Gaussian); }

}  // namespace

double FailedShare(const ContinuousModel& model, const Mixture& mixture) {
  double share = 0;
  for (const Gaussian& component : mixture)
    share += component.weight * FailureChance(*model.failure, component);
  return std::min(share, 1.0);
}

Vector Settle(const ContinuousModel& model, const Landing& landing, const Vector& noise) {
  Vector state{};
  for (int i = 0; i < model.size(); ++i) {
    const double reach = kFarOutside * model.range.width(i);
    // In this order, a NaN goes to an end too.
    state[i] = std::min(model.range.max[i] + reach, landing.mean[i] + landing.sd[i] * noise[i]);
    state[i] = std::max(model.range.min[i] - reach, state[i]);
  }
  return state;
}

ContinuousAsset::ContinuousAsset(const ContinuousSetting& setting)
    : setting_(setting),
      model_(setting.model),
      tree_(BytesOf),
      start_(tree_.Root(-1, {}, [&] { return setting.start; })) {
  if (model_.failure && model_.failure->margin.affine())
    even_failure_cost_ = model_.failure->cost.constant();
}

void ContinuousAsset::Start(Random& random) {
  place_ = start_;
  landing_.reset();
  alarmed_ = setting_.start.failed;
  for (int draw = 0; draw < kMostRedraws; ++draw) {
    state_ = DrawState(setting_.start.mixture, random);
    failed_ = alarmed_ || (model_.failure && model_.failure->Holds(state_));
    if (!failed_ || !setting_.starts_sound) break;
  }
}

double ContinuousAsset::FailureCost() const {
  if (even_failure_cost_ && landing_) {
    const StateFunction& margin = model_.failure->margin;
    double variance = 0;
    for (int i = 0; i < model_.size(); ++i) {
      const double sd = margin.shape().slope[i] * landing_->sd[i];
      variance += sd * sd;
    }
    const double mean = margin(landing_->mean);
    if (mean * mean < kOutOfReach * kOutOfReach * variance)
      return *even_failure_cost_ * NormalCdf(mean / std::sqrt(variance));
  }
  return failed_ ? model_.failure->cost(state_) : 0;
}

Costs ContinuousAsset::Pay(Step step) const {
  return {.inspection = model_.inspections[step.inspection].cost(state_),
          .action = model_.actions[step.action].cost(state_),
          .failure = FailureCost(),
          .running = model_.cost(state_)};
}

void ContinuousAsset::Move(int action, Random& random) {
  noise_ = DrawNoise(model_.size(), random);
  landing_ = model_.Land(state_, action);
  state_ = Settle(model_, *landing_, noise_.move);
  failed_ = model_.failure && model_.failure->Holds(state_);
  alarmed_ = failed_ && model_.announces_failure();
}

Observation ContinuousAsset::See(int inspection) const {
  if (!setting_.outline.inspections[inspection].sees) return {};
  return Arrive(model_, {.mean = state_}, inspection, noise_).seen;
}

double ContinuousAsset::Look(int inspection) const {
  const Observation seen = See(inspection);
  return model_.inspections[inspection].kind == Inspection::Kind::kReading ? seen.reading
                                                                           : seen.result;
}

void ContinuousAsset::Observe(Step step) {
  place_ = After(place_, step, alarmed_, See(step.inspection));
}

double ContinuousAsset::FailureChance(int action) const {
  return fettle::FailureChance(model_, place_->belief.mixture, action);
}

double ContinuousAsset::ExpectedFailureCost(int action) const {
  const auto cost_of = [&](const Mixture& mixture) {
    double cost = 0;
    for (const Gaussian& component : mixture)
      cost += component.weight * fettle::ExpectedFailureCost(*model_.failure, component);
    return cost;
  };
  const Mixture& now = place_->belief.mixture;
  const double next = cost_of(Predict(model_, now, action));
  if (!model_.announces_failure() || alarmed_ || setting_.outline.actions[action].renews)
    return next;
  // Silence has ruled out the tail that Gaussians keep past the limit, which would count again.
  return std::max(0.0, next - cost_of(now)) / std::max(kLeastSound, 1 - FailedShare(model_, now));
}

Step ContinuousAsset::ChoiceAt(Tree::Node& node) {
  if (!node.choice) {
    if (!pilot_) pilot_ = setting_.policy->NewPilot();
    const Choice choice = pilot_->Choose(node.belief);
    node.choice = {choice.action, choice.inspection};
    effort_ += kEffortOfChoice + kEffortOfComponent * node.belief.mixture.size();
  }
  return *node.choice;
}

ContinuousAsset::Tree::Place ContinuousAsset::After(const Tree::Place& from, Step step,
                                                    bool alarmed, const Observation& seen) {
  Tree::Place prior = from;
  if (setting_.outline.actions[step.action].renews) {
    const int phase = setting_.outline.PhaseOf(from->belief.step);
    const Counters& counters = from->belief.counters;
    prior = tree_.Root(phase, counters, [&] {
      return Belief{.mixture = {{.size = model_.size()}}, .step = phase, .counters = counters};
    });
  }
  const Inspection& inspection = model_.inspections[step.inspection];
  const auto update = [&] {
    const Mixture& mixture = prior->belief.mixture;
    effort_ += kEffortOfComponent * mixture.size();
    if (!inspection.reads.affine())
      effort_ += EffortOfCurvedGauge(inspection, Predict(model_, mixture, step.action));
    return UpdateBelief(model_, prior->belief, {step.action, step.inspection, seen, alarmed})
        .belief;
  };
  if (inspection.kind == Inspection::Kind::kReading) return Tree::Loose(update());
  return tree_.Child(*prior, {step, alarmed, seen.result}, update);
}

}  // namespace fettle::decision
