// The Markov chain that planner and nature make on a region once both have decided, as the linear
// system `d = r + P d`.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/iteration/region.h"

namespace fettle {

// States are positions in the region. A state's chance of staying put is left implicit and its
// other chances are scaled to a sum of 1, so that a slow leak is never the difference of two
// numbers near 1.
class Chain {
 public:
  // The part of the chain for one of the region's blocks.
  struct Part {
    std::vector<int> starts;
    std::vector<Hop> moves;
  };

  // `gains`, by position, scale the discount. False if the budget ran out.
  bool Build(const Region& region, const Backup& backup, const double* values, double discount,
             std::span<const double> gains, Budget& budget);

  const Region& region() const { return *region_; }
  std::size_t move_count() const;

  std::span<const Hop> MovesOf(const Region::Block& block, int position) const {
    const Part& part = parts_[block.index];
    const int* start = &part.starts[position - block.first];
    return {part.moves.data() + start[0], part.moves.data() + start[1]};
  }

  // The chance that a step which does not stay put leaves the region, or is lost to the discount.
  double leak(int position) const { return leaks_[position]; }

  // How many steps a visit lasts on average. The right-hand side must be multiplied by it.
  double stay(int position) const { return stays_[position]; }

 private:
  const Region* region_ = nullptr;
  std::vector<Part> parts_;
  std::vector<double> leaks_;
  std::vector<double> stays_;
};

}  // namespace fettle
