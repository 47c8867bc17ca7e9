// The backup of a model's rows, constant and controlled, for one objective.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/imdp/controls/backup.h"
#include "core/imdp/iteration/backup.h"
#include "core/imdp/model.h"
#include "core/imdp/nature.h"
#include "core/imdp/objective.h"

namespace fettle {

Enclosure Enclose(const Reply& reply);

// The sum, widened by its rounding.
Enclosure AddCost(double cost, const Enclosure& rest);

// A row as nature finds it once the planner has set the controls.
class RowAtControl {
 public:
  RowAtControl(const IntervalModel& model, RowIndex row, std::span<const double> control);
  RowAtControl(const RowAtControl&) = delete;

  const IntervalRow& bounds() const { return bounds_; }

 private:
  std::vector<double> storage_;
  IntervalRow bounds_;
};

Stakes StakesOf(const IntervalModel& model, const Objective& objective, RowIndex row,
                const double* values);

// All that a step by the row costs, but for what depends on the successor.
double CostOfRow(const IntervalModel& model, const Objective& objective, RowIndex row,
                 std::span<const double> control);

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
  Enclosure Reconsider(StateIndex state, const double* values) override;
  void AppendMoves(StateIndex state, const double* values, std::vector<Hop>& moves) const override;
  int Work(StateIndex state) const override;

  // The same for a single row, at its best control.
  Enclosure ApplyToRow(RowIndex row, const double* values, double tolerance);
  Enclosure ReconsiderRow(RowIndex row, const double* values);
  void AppendRowMoves(RowIndex row, const double* values, std::vector<Hop>& moves) const;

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
  std::span<const double> ControlOf(RowIndex row) const;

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
