// Where lives start: at one value that is given or plain from the records, or at values that vary.

#pragma once

#include <optional>

#include "core/fit/lives.h"

namespace fettle::fit {

struct Started {
  // Without the readings that only state a known start.
  Lives lives;
  std::optional<double> start;  // If it is known.
  // Units of unknown age were taken as new when first seen.
  bool first_seen_new = false;
};

// Lives of unknown age count as new when first seen, unless the given start or the renewed lives
// show that they were not.
Started SettleStart(const Lives& lives, std::optional<double> given);

// A reading at which a life falls back to new and stays there, as after a renewal.
std::optional<Reading> FindUnmarkedRenewal(const Lives& lives);

}  // namespace fettle::fit
