// Cassandra's .pomdp grammar, from text to its statements.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/formats/discrete/pomdp_entries.h"
#include "server/formats/discrete/source.h"

namespace fettle::server {

struct PomdpFile {
  // The states, actions or observations.
  struct Set {
    int count = 0;                   // 0 until they are declared.
    std::vector<std::string> names;  // Empty if they are only numbered.
    std::uint32_t place = 0;
  };

  std::optional<double> discount;
  std::uint32_t discount_place = 0;
  std::optional<bool> costs;
  Set states;
  Set actions;
  Set observations;  // Without them it is an MDP, whose state is seen.
  // The start has its chances, or else is uniform over some states. A few words can make it large.
  std::vector<Chance> start_chances;
  std::vector<bool> starts_in;
  std::size_t start_size = 0;
  ByAction<ChanceEntry> moves;  // These three are sorted.
  ByAction<ChanceEntry> shows;
  ByAction<RewardEntry> rewards;
};

// Checks all but the sums of the rows of T and O.
absl::StatusOr<PomdpFile> ParsePomdp(Source& source);

}  // namespace fettle::server
