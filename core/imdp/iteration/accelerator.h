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

  // Turns `changes`, which one sweep would make to `values` at each position of the region, into
  // those of a jump. States marked in `pinned`, if it is not empty, keep theirs.
  void Jump(const Backup& backup, const double* values, double discount,
            std::span<const char> pinned, std::vector<double>& changes);

 private:
  // Between two players, jumps can go round in circles. So when they stop paying, plain sweeps
  // take over, which always converge, for longer each time.
  struct Pace {
    bool jumping = false;
    double last_change = std::numeric_limits<double>::infinity();
    double least_change = std::numeric_limits<double>::infinity();
    std::int64_t failures = 0;
    std::int64_t patience = 4;
    std::int64_t pause = 4;
    std::int64_t wait = 0;
    bool eliminate_first = false;
    std::int64_t krylov_work = 0;  // Spent on attempts that fell short.
    std::int64_t wasted_work = 0;  // Spent by the last elimination that gave up.
  };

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
