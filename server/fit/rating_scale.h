// Which ratings there are, and in what order.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/fit/lives.h"
#include "server/formats/records/histories.h"

namespace fettle::server {

// If the values are a few small whole numbers that keep recurring, makes ratings of them.
bool TakeNumbersAsRatings(records::Histories& histories);

struct RankedLives {
  std::vector<std::string> ratings;  // From the best to the worst.
  fit::Lives lives;                  // Their values are positions among those.
};

// The values of `lives` are positions among `labels`. The order is `given`, or else inferred.
absl::StatusOr<RankedLives> Rank(const fit::Lives& lives, std::span<const std::string> labels,
                                 std::vector<std::string> given);

// The position of a rating, in any letter case, or by value if it is a number.
absl::StatusOr<int> FindRating(std::string_view name, std::span<const std::string> ratings);

}  // namespace fettle::server
