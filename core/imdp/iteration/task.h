// What value iteration is asked, beside the backup, and what it answers.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/iteration/backup.h"

namespace fettle {

struct Task {
  // The states at which the run goes on.
  std::vector<StateIndex> OpenStates() const;

  // How far apart bounds may be at a value of this size: `gap` of it, or a trifle of `scale`.
  double AllowedWidth(double size, double gap) const;

  // The part of `bounds` that lies in `range`.
  Enclosure Clip(const Enclosure& bounds) const;

  StateIndex start = 0;
  double discount = 1;
  std::optional<int> horizon;
  std::vector<char> ends;           // By state: whether the run ends there.
  std::vector<double> final_costs;  // Paid where the run ends, or at the horizon.
  Enclosure range = {};             // Holds every value under every strategy.
  double scale = 1;                 // The size of the largest cost of one step.
  double absolute_gap = 0;          // Bounds this close will do, whatever the value.
};

// The size of the smallest number in the enclosure.
double LeastSize(const Enclosure& bounds);

// The total weight of the `steps` steps after this one; of all of them, if there is no number.
double WeightAhead(double discount, std::optional<int> steps);

// Bounds on the least cost from each state, with decisions that achieve the upper ones.
struct PlanStage {
  Enclosure At(StateIndex state) const { return {lower[state], upper[state]}; }
  std::size_t bytes() const { return decisions.bytes() + 2 * upper.size() * sizeof(double); }

  Decisions decisions;
  std::vector<double> lower;
  std::vector<double> upper;
};

struct IntervalPlan {
  // The stage whose decisions apply with so many steps left, or with no horizon.
  const PlanStage& StageFor(std::optional<int> steps_left) const;

  Enclosure Bounds(const Task& task, StateIndex state, std::optional<int> steps_left) const;

  std::size_t bytes() const;

  // By steps left, from 0, or a single one if there is no horizon. With more steps left than there
  // are stages, the last one's decisions apply, and each further step adds a discounted `drift`.
  std::vector<PlanStage> stages;
  Enclosure drift = {0, 0};

  // Where the upper bounds would not lead nature to its best replies: the values that do, and its
  // preference among equals.
  std::vector<double> natures_values;
  std::vector<int> natures_tie_breaks;

  StopReason stop_reason = StopReason::kConverged;
  std::int64_t backups = 0;
};

// Told the bounds at the start so far, and the backups made.
using OnBounds = std::function<void(const Enclosure&, std::int64_t)>;

}  // namespace fettle
