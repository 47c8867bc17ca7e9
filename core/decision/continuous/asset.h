// A simulated asset whose state is continuous.

#pragma once

#include <memory>

#include "core/continuous/episode.h"
#include "core/continuous/policy.h"
#include "core/decision/belief_tree.h"

namespace fettle::decision {

// A belief with less than this short of the limit has failed, whether or not that was announced.
inline constexpr double kLeastSound = 0.05;

struct ContinuousSetting {
  const ContinuousModel& model;
  const ContinuousPolicy* policy;
  const Outline& outline;
  Belief start;
  bool starts_sound = false;  // Silence has shown so, whatever the belief's tail says.
};

// The share of a mixture that has failed. The model must have a failure.
double FailedShare(const ContinuousModel& model, const Mixture& mixture);

// Where a move lands with this noise. Wear that runs away is held far outside the range, so that
// it stays finite.
Vector Settle(const ContinuousModel& model, const Landing& landing, const Vector& noise);

class ContinuousAsset final : public Asset {
 public:
  using Tree = BeliefTree<Belief>;

  explicit ContinuousAsset(const ContinuousSetting& setting);

  void Start(Random& random) override;
  Costs Pay(Step step) const override;
  void Move(int action, Random& random) override;
  double Look(int inspection) const override;
  bool failed() const override { return failed_; }
  bool alarmed() const override { return alarmed_; }
  void Observe(Step step) override;
  std::optional<Step> Choose() override { return ChoiceAt(*place_); }
  double FailureChance(int action) const override;
  double ExpectedFailureCost(int action) const override;
  double effort() const override { return effort_; }

  const Vector& state() const { return state_; }
  const Tree::Place& place() const { return place_; }

  // These look ahead, and leave the asset where it is.
  Step ChoiceAt(Tree::Node& node);
  Tree::Place After(const Tree::Place& from, Step step, bool alarmed, const Observation& seen);

 private:
  Observation See(int inspection) const;
  double FailureCost() const;

  const ContinuousSetting& setting_;
  const ContinuousModel& model_;
  std::optional<double> even_failure_cost_;  // Set if it is constant, and the limit is flat.
  std::unique_ptr<Pilot> pilot_;
  Tree tree_;
  Tree::Place start_;
  Tree::Place place_;
  Vector state_{};
  std::optional<Landing> landing_;  // Of the last move, like the noise.
  Noise noise_;
  bool failed_ = false;
  bool alarmed_ = false;
  double effort_ = 0;
};

}  // namespace fettle::decision
