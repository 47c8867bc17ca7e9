// One step of value iteration on a grid, for the optimum's bound and the controller's at once.

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/abstraction/convolution/cell_view.h"
#include "core/abstraction/convolution/convolver.h"

namespace fettle::abstraction {

// By side.
using Surfaces = std::array<Surface, 2>;

// Methods that return false do so because the budget ran out. The round and the budget
// must outlive it.
class Sweeper {
 public:
  // Without any surface or stage.
  static double Bytes(const SystemModel& model, const Resolution& resolution);

  Sweeper(const Round& round, Budget& budget);

  // Must be called once, before the rest.
  bool Prepare();

  // Gives the open cells these costs, and the rest their final ones.
  bool Fill(const std::function<double(const CellPosition&)>& open_cost, Surfaces& surfaces);

  // From the surfaces after a step to those before it; both must have been filled. `next_costs`
  // holds the true cost from any open state after the step.
  bool Sweep(const Surfaces& next, Interval next_costs, Surfaces& surfaces, Stage& stage);

  // From now on, each cell keeps its control.
  void FixControls() { fixed_ = true; }

  // The bounds of the last sweep at the start point itself, which must be open.
  Interval BoundStart();

  // Adds what the sweeps counted and measured.
  void Report(RoundResult& result) const;

 private:
  class Worker;

  struct Tally {
    SystemState losses{};
    std::int64_t backups = 0;
  };

  const Round& round_;
  Budget& budget_;
  const std::vector<LatticeAxis> lattice_;
  const Knots knots_;
  Convolver convolver_;
  const Dynamics dynamics_;
  ControlTree tree_;
  std::array<Table, 2> tables_;
  const SweepContext context_;
  std::vector<double> controls_;  // By cell, like the next.
  std::vector<float> steps_;
  std::vector<Tally> tallies_;  // By chunk of cells.
  bool fixed_ = false;
  int sweeps_ = 0;
};

}  // namespace fettle::abstraction
