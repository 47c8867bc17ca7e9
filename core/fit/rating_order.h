// Infers which ratings are the worse ones, from which come later in a life.

#pragma once

#include <vector>

#include "core/fit/lives.h"

namespace fettle::fit {

struct RatingOrder {
  std::vector<int> best_first;
  // A position in `best_first` whose rating the lives do not clearly put before the next. -1: none.
  int doubtful = -1;
};

// The values of the readings are labels from 0 to before `ratings`. If they are `numbers`, the
// order is theirs or its reverse.
RatingOrder InferOrder(const Lives& lives, int ratings, bool numbers);

}  // namespace fettle::fit
