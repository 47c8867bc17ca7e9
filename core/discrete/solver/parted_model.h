// A discrete model in the form that its solver and its policies use.

#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/discrete/model.h"
#include "core/discrete/solver/partition.h"
#include "core/pomdp/stages.h"

namespace fettle {

// Shared as `shared_ptr<const PartedModel>`.
struct PartedModel {
  // A gap under this share of the largest cost of one step counts as closed.
  static constexpr double kClosedGap = 1e-12;

  std::shared_ptr<const DiscreteModel> source;
  Partition partition;
  // Its transitions are all listed ones. An outcome is a result together with what is observed.
  PointModel points;
  double cost_unit = 1;  // Its costs are multiples of this, a power of two, and at most about 1.
  double least_cost = 0;
  double greatest_cost = 0;
  // That share of the largest cost that a state cannot avoid. A prohibitive cost, which a model may
  // give an action to rule it out, says nothing of how exact the answer should be.
  double closed_gap = 0;
  // A chance that a belief may lose. It is 0 where any chance of a state can forbid an action.
  double negligible = 0;
  std::vector<PointChoice> choices;  // By action, then by inspection.
  std::vector<int> first_of_part;    // Where each part starts, with the states listed part by part.

  int states() const { return source->states; }
  double InOwnTerms(double cost) const {
    return (source->in_rewards ? 0 - cost : cost) * cost_unit;
  }

  // Whether the discount is so near 1 that step-by-step iteration would be slow to find the level
  // of the costs.
  bool IsFarSighted() const { return !points.horizon && points.discount > 0.995; }

  // A number for a state that is known for sure at a step: a corner of the beliefs.
  int CornerOf(const Situation& situation, int state) const {
    return (points.horizon ? situation.step * states() : 0) + first_of_part[situation.part] + state;
  }

  // The steps that remain from this one on, each weighed by its discount.
  double StepsLeft(int step) const;

  // The most by which rounding can have moved a bound near this cost.
  double RoundingError(double cost) const;

  // The lower and the upper bound for the user, from bounds on a cost before rounding is paid for.
  std::pair<double, double> BoundsInOwnTerms(double least, double most) const;

  // The belief's pieces within each part; with `by_observed`, also apart by what is observed.
  std::vector<PointStart> Split(std::span<const Chance> belief, bool by_observed) const;

  std::size_t bytes() const;
};

// About what `MakePartedModel` needs.
std::size_t PartedBytes(const DiscreteModel& model);

std::shared_ptr<const PartedModel> MakePartedModel(std::shared_ptr<const DiscreteModel> model,
                                                   Partition partition);

}  // namespace fettle
