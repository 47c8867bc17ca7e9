// A solved system: the control for each cell and step, what it guarantees, and what no controller
// can beat.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/abstraction/grid.h"
#include "core/abstraction/model.h"

namespace fettle {

namespace abstraction {

// One step's answers, by cell, as costs. Those of cells in boxes are never read.
struct Stage {
  Stage(int cells, int control_count)
      : lower(cells), upper(cells), controls(static_cast<std::size_t>(cells) * control_count) {}

  std::vector<double> lower;     // No controller costs less, from any state of the cell.
  std::vector<double> upper;     // This stage's controls, and the later ones', cost no more.
  std::vector<double> controls;  // Each cell's, in the model's order.
};

struct Plan {
  std::vector<Stage> stages;  // By step from 0, or a single one if there is no horizon.
  // Narrower bounds for the start at step 0, under the control of its cell.
  std::optional<Interval> start;
};

// What the stages of a plan take.
double PlanBytes(const SystemModel& model, double cells);

}  // namespace abstraction

// Values are in the model's own terms.
struct SystemAdvice {
  Place place;
  // Lives in the policy. Empty where the run has ended: anywhere but in the open, or at the
  // horizon.
  std::span<const double> control;
  double value;  // What the policy guarantees from here: one of the next two.
  double lower;  // Bounds on the optimum.
  double upper;
};

// Immutable and thread-safe. A step counts the moves made so far. It is not negative, and at most
// the horizon if there is one.
class SystemPolicy {
 public:
  // With no stages it knows nothing: it keeps to one control, and gives the widest bounds.
  SystemPolicy(std::shared_ptr<const SystemModel> model, abstraction::Grid grid,
               abstraction::Plan plan);

  SystemAdvice Advise(const SystemState& state, int step) const;

  // Its bounds hold at every state of the cell that is in the cell's place.
  SystemAdvice AdviseCell(int cell, int step) const;

  // Between the bounds at step 0, by volume, over the cells in no box.
  double mean_gap() const { return mean_gap_; }

  const SystemModel& model() const { return *model_; }
  const abstraction::Grid& grid() const { return grid_; }
  const abstraction::Plan& plan() const { return plan_; }
  std::size_t bytes() const;

 private:
  Interval CostsAt(int cell, int step) const;
  SystemAdvice Answer(Place place, int cell, int step, bool at_start) const;

  std::shared_ptr<const SystemModel> model_;
  abstraction::Grid grid_;
  abstraction::Plan plan_;
  std::vector<double> default_control_;
  std::vector<Interval> cost_ranges_;  // By stage.
  double mean_gap_ = 0;
};

}  // namespace fettle
