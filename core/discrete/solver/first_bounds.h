// Bounds from problems without beliefs, from which a solve starts. Each is sound wherever the
// budget stops it.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/discrete/solver/parted_model.h"
#include "core/pomdp/stages.h"

namespace fettle {

// For each step, state and choice: a lower bound on the cost of making that choice in that state,
// where it is known for sure. The states are listed part by part.
class CertainCosts {
 public:
  explicit CertainCosts(const PartedModel& model);

  static std::size_t Bytes(const PartedModel& model);

  int CornerOf(const Situation& situation, int state) const {
    return model_->CornerOf(situation, state);
  }
  int corners() const { return static_cast<int>(costs_.size() / choices_); }

  std::span<double> operator[](int corner) { return {&costs_[corner * choices_], choices_}; }
  std::span<const double> operator[](int corner) const {
    return {&costs_[corner * choices_], choices_};
  }

  // Adds `weight` times a lower bound at the belief to the sum for each choice. A choice's cost is
  // concave in the belief, so it is at least the average over the corners.
  void AddTo(const Situation& situation, std::span<const Chance> belief, double weight,
             std::span<double> sums) const;

  std::size_t bytes() const { return costs_.size() * sizeof(double); }

 private:
  const PartedModel* model_;
  std::size_t choices_;
  std::vector<double> costs_;
};

// The costs if the state were seen at every step.
CertainCosts SolveFullyObserved(const PartedModel& model, Budget& budget);

// Plans that heed only the part: one that makes the choice that suits the part best, and a few that
// repeat one choice wherever it is allowed.
Stages BlindPlans(const PartedModel& model, const CertainCosts& certain, Budget& budget);

std::size_t BlindPlansBytes(const PartedModel& model);

}  // namespace fettle
