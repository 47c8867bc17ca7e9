// One step of the interval MDP that abstracts a system on a grid. Its rows are worked out as they
// are needed, and never stored.
//
// The states are the cells, and then one for all that lies outside the range.

#pragma once

#include <optional>
#include <vector>

#include "core/abstraction/grid.h"
#include "core/abstraction/intervals/control_search.h"
#include "core/abstraction/intervals/factored_nature.h"
#include "core/base/budget.h"
#include "core/imdp/iteration/backup.h"

namespace fettle::abstraction {

// What it is given must outlive it.
class GridBackup final : public Backup {
 public:
  // The most moves that `AppendMoves` gives where there are several variables.
  static constexpr int kSampledMoves = 48;

  struct Options {
    // If so, the controls are pieces that cover them all, and no controller costs less than the
    // lower end of a result. If not, they are points, whose decisions cost no more than the upper.
    bool nature_helps;
    std::span<const ControlAxis> controls;
    double tail;  // The chance of landing beyond a row, which is paid for at the worst value.
  };

  GridBackup(const SystemModel& model, const Grid& grid, const Options& options, Budget& budget);

  void Prepare(const double* values) override;
  void Apply(std::span<const StateIndex> states, const double* values, const Tolerance& tolerance,
             Enclosure* results) override;
  const Decisions& decisions() const override { return decisions_; }
  Enclosure Reconsider(StateIndex state, const double* values) override;
  void AppendMoves(StateIndex state, const double* values, std::vector<Hop>& moves) const override;
  int Work(StateIndex state) const override;

  // The bound for one state, before the prepared values: under `control`, or if nature helps, under
  // any.
  double BoundAt(const SystemState& state, std::span<const double> control, double tolerance) const;

 private:
  Moves MovesOf(const StateBox& states, std::span<const Interval> controls) const;
  double CostOf(const StateBox& states, std::span<const Interval> controls,
                FactoredNature& nature) const;
  StateBox BoxOf(StateIndex state) const { return grid_.BoxOf(grid_.PositionOf(state)); }
  std::vector<Interval> ControlsOf(StateIndex state) const;
  void Decide(StateIndex state, const Position& position);

  const SystemModel& model_;
  const Grid& grid_;
  const Options options_;
  Budget& budget_;
  const double sign_;   // Of a cost, as a worth.
  const double reach_;  // Of a row, in sd.
  WorthGrid worths_;
  double allowance_ = 0;  // For the tails and for rounding.
  Decisions decisions_;
  std::vector<int> positions_;  // Laid out as the decisions' controls are.
};

}  // namespace fettle::abstraction
