// Speeds value iteration up by steps of policy iteration: where sweeps are slow, it jumps to the
// values that the last sweep's decisions would have if both sides kept to them.
//
// A jump is only a guess. Bounds come from the sweep after it, which holds for any values.

#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/iteration/chain.h"

namespace fettle {

// Serves one region at a time. The region must outlive it.
class Accelerator {
 public:
  Accelerator(const Region& region, Budget& budget) : region_(region), budget_(budget) {}

  // The most memory that it takes for a model of this size.
  static std::size_t Bytes(std::size_t states, std::size_t moves);

  // Forgets the iteration so far.
  void Restart() { pace_ = {}; }

  // To be asked after each sweep, with the size of the change that the sweep would make.
  bool ShouldJump(double change);

  // The equations to solve. At each position of the region, the last sweep would have set the value
  // to its target, which moves by its gain for each unit that the backup moves.
  struct Equations {
    std::span<const double> targets;
    std::span<const double> gains;
    double discount;
  };

  // Replaces the region's `values`, from which the last sweep was made.
  void Jump(Backup& backup, const Equations& equations, std::vector<double>& values);

 private:
  // Between two players, jumps can go round in circles. So when they stop paying, plain sweeps take
  // over, which always converge, for longer each time. Later jumps are also careful: they let
  // nature finish its reply before the planner decides again (Hoffman and Karp, 1966).
  struct Pace {
    bool jumping = false;
    bool careful = false;
    double last_change = std::numeric_limits<double>::infinity();
    double least_change = std::numeric_limits<double>::infinity();
    std::int64_t failures = 0;
    std::int64_t patience = 4;
    std::int64_t pause = 4;
    std::int64_t wait = 0;
    std::int64_t solves = 0;  // Of large chains, since the last pause.
    bool eliminate_first = false;
    std::int64_t krylov_work = 0;  // Spent on attempts that fell short.
    std::int64_t wasted_work = 0;  // Spent by the last elimination that gave up.
  };

  bool Step(const Backup& backup, const Equations& equations, std::vector<double>& values);
  bool Solve(std::span<const double> right);
  bool Eliminate(std::span<const double> right, std::int64_t max_work);

  const Region& region_;
  Budget& budget_;
  Pace pace_;
  Chain chain_;
  std::vector<double> right_;
  std::vector<double> solution_;
};

}  // namespace fettle
