// The backup of a model's rows, constant and controlled, for one objective.

#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "core/imdp/controls/backup.h"
#include "core/imdp/iteration/backup.h"
#include "core/imdp/model.h"
#include "core/imdp/nature.h"
#include "core/imdp/objective.h"

namespace fettle {

// Stands for an infinite value while iterating, so that a chance of 0 times it is still 0.
inline constexpr double kHuge = 1e300;

// No finite value comes near this, and any real chance of `kHuge` exceeds it.
inline constexpr double kLargestFinite = 1e60;

inline bool IsHuge(double value) { return std::abs(value) > kLargestFinite; }

// The sum, widened by its rounding.
Enclosure AddCost(double cost, const Enclosure& rest);

// A row as nature finds it once the planner has set the controls.
class RowAtControl {
 public:
  // `control` may be longer than the row needs.
  RowAtControl(const IntervalModel& model, RowIndex row, std::span<const double> control);
  RowAtControl(const RowAtControl&) = delete;

  const IntervalRow& bounds() const { return bounds_; }

 private:
  std::vector<double> storage_;
  IntervalRow bounds_;
};

Stakes StakesOf(const IntervalModel& model, const Objective& objective, RowIndex row,
                const double* values);

// Its arguments must outlive it.
class ModelBackup final : public Backup {
 public:
  ModelBackup(const IntervalModel& model, const Objective& objective, ControlMethod method,
              Budget& budget);

  static std::size_t Bytes(const IntervalModel& model);

  // Each state's first action, at some control that is allowed.
  static Decisions FirstDecisions(const IntervalModel& model);

  void Apply(std::span<const StateIndex> states, const double* values, const Tolerance& tolerance,
             Enclosure* results) override;
  const Decisions& decisions() const override { return decisions_; }
  void AppendMoves(StateIndex state, const double* values, std::vector<Move>& moves) const override;
  int Work(StateIndex state) const override;

  // The same for a single row, at its best control.
  Enclosure ApplyToRow(RowIndex row, const double* values, double tolerance);
  void AppendRowMoves(RowIndex row, const double* values, std::vector<Move>& moves) const;

  // The cost of the row at its cheapest control, which it then keeps until it is next backed up.
  double UseCheapestControl(RowIndex row);

  // Makes the row, at the control that it has, the state's decision.
  void Decide(StateIndex state, RowIndex row);

  const IntervalModel& model() const { return model_; }
  const Objective& objective() const { return objective_; }

 private:
  Enclosure ApplyToControls(RowIndex row, std::span<const double> worths, double tolerance);
  Enclosure ApplyToControlledRow(RowIndex row, const double* values, double tolerance);
  std::size_t ControlOffset(RowIndex row) const;

  const IntervalModel& model_;
  const Objective& objective_;
  const ControlMethod method_;
  Budget& budget_;
  Decisions decisions_;
  std::vector<int> pivots_;              // By row.
  std::vector<ControlMemory> memories_;  // By controlled row, like the next.
  std::vector<double> controls_;
};

}  // namespace fettle
