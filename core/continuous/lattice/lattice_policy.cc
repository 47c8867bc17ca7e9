#include "core/continuous/lattice/lattice_policy.h"

#include <cmath>
#include <utility>

#include "core/continuous/moments.h"

namespace fettle {
namespace {

// One thread's scratch space for rating the choices at a continuous belief.
struct Rater {
  const std::vector<Rating>& Rate(const Lattice& lattice, const Stages& stages,
                                  const Belief& belief) {
    const std::span<const Entry> projected = lattice.Project(belief.mixture, scratch);
    unit = lattice.cost_unit;
    due_now = ExpectedFailureCost(lattice.reduction.model(), belief);
    situation = {.step = belief.step, .alarmed = belief.failed, .counters = belief.counters};
    return lookahead.Rate(lattice.point_model, stages, situation, projected);
  }

  Choice AsChoice(const Rating& rating) const {
    return {rating.action, rating.inspection, due_now + unit * rating.cost};
  }

  Lattice::Scratch scratch;
  Situation situation;
  Lookahead lookahead;
  double unit = 1;
  double due_now = 0;
};

class LatticePilot final : public Pilot {
 public:
  LatticePilot(const Lattice& lattice, const Stages& stages) : lattice_(lattice), stages_(stages) {}

  Choice Choose(const Belief& belief) override {
    rater_.Rate(lattice_, stages_, belief);
    const Rating& best = rater_.lookahead.best();
    inspection_ = best.inspection;
    prospect_ = rater_.lookahead.prospects(best).data();
    next_ = &stages_.After(rater_.situation, best, 0).alphas;
    return rater_.AsChoice(best);
  }

  double GuessCostToGo(const Vector& next, bool failed, const Observation& seen) override {
    const Lattice::Outcome outcome = lattice_.OutcomeOf(inspection_, failed, seen);
    const Vector point = lattice_.reduction.Project(next);
    const Rows rows = next_->rows();
    const auto value_of = [&](int alpha) {
      return lattice_.grid.Interpolate(point, rows.data + alpha, rows.stride);
    };
    // The policy will see the exact reading, so near a bin's edge it may follow either plan.
    const int own = prospect_->successors[outcome.index];
    const int other = prospect_->successors[outcome.neighbour];
    const double value =
        own == other ? value_of(own) : std::lerp(value_of(own), value_of(other), outcome.lean);
    return lattice_.cost_unit * (next_->level() + value);
  }

 private:
  const Lattice& lattice_;
  const Stages& stages_;
  Rater rater_;
  int inspection_ = 0;
  const Prospect* prospect_ = nullptr;
  const AlphaSet* next_ = nullptr;
};

class LatticePolicy final : public ContinuousPolicy {
 public:
  LatticePolicy(std::shared_ptr<const ContinuousModel> model,
                std::shared_ptr<const Lattice> lattice, std::shared_ptr<const Stages> stages)
      : ContinuousPolicy(std::move(model)),
        lattice_(std::move(lattice)),
        stages_(std::move(stages)) {}

  std::unique_ptr<Pilot> NewPilot() const override {
    return std::make_unique<LatticePilot>(*lattice_, *stages_);
  }

  std::size_t bytes() const override { return lattice_->point_model.bytes() + stages_->bytes(); }

  LatticePolicyParts parts() const { return {*lattice_, *stages_}; }

 protected:
  void Appraise(const Belief& belief, std::vector<Choice>& choices) const override {
    thread_local Rater rater;
    for (const Rating& rating : rater.Rate(*lattice_, *stages_, belief))
      choices.push_back(rater.AsChoice(rating));
  }

 private:
  std::shared_ptr<const Lattice> lattice_;
  std::shared_ptr<const Stages> stages_;
};

}  // namespace

std::shared_ptr<const ContinuousPolicy> NewLatticePolicy(
    std::shared_ptr<const ContinuousModel> model, std::shared_ptr<const Lattice> lattice,
    std::shared_ptr<const Stages> stages) {
  return std::make_shared<LatticePolicy>(std::move(model), std::move(lattice), std::move(stages));
}

std::optional<LatticePolicyParts> LatticePartsOf(const ContinuousPolicy& policy) {
  const auto* own = dynamic_cast<const LatticePolicy*>(&policy);
  return own != nullptr ? std::optional(own->parts()) : std::nullopt;
}

}  // namespace fettle
