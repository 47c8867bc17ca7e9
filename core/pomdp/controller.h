// Plans that lead back to each other, for discounts near 1.
//
// A backup gains one step, so chains of them need many effective horizons to bring the level of the
// costs down. A controller, whose plans have only each other as successors, can be valued for ever
// at once: if one more step lowers none of its costs by less than d, all later steps together lower
// each by d * discount / (1 - discount). That takes as many sweeps as the model needs to forget its
// start, whatever the discount.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/pomdp/walk.h"

namespace fettle {

struct Controller {
  struct Node {
    const Visit* witness;
    Alpha alpha;
  };

  std::vector<Node> nodes;  // None if the budget ran out.
  double work = 0;
};

// Backs up all the visits together `sweeps` times, starting from `plans`, and values the controller
// that results, to within `tolerance` if about as much work again suffices. The model must have no
// horizon and no action that forgets, and each of its parts needs a visit.
Controller FindController(const PointModel& model, const Stages& plans,
                          std::span<const Visit> visits, int sweeps, double tolerance,
                          Budget& budget);

}  // namespace fettle
