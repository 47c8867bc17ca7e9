// POMDPX, from XML to its variables and functions.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/formats/discrete/pomdpx_function.h"
#include "server/formats/discrete/source.h"

namespace fettle::server {

struct PomdpxVariable {
  // A state variable is a `kBefore` and, at the next position, a `kAfter`.
  enum Role : std::uint8_t { kAction, kBefore, kAfter, kObservation };

  std::string name;
  Role role = kAction;
  bool observed = false;
  std::vector<std::string> values;
};

struct PomdpxFile {
  double discount = 1;
  std::uint32_t discount_place = 0;
  std::uint32_t variables_place = 0;
  std::vector<PomdpxVariable> variables;
  // Each of these three has one function for each of its variables, after those of its parents.
  std::vector<PomdpxFunction> start;
  std::vector<PomdpxFunction> moves;
  std::vector<PomdpxFunction> shows;
  std::vector<PomdpxFunction> rewards;  // They add up.
};

// Checks all but the sums of the chances.
absl::StatusOr<PomdpxFile> ParsePomdpx(Source& source);

}  // namespace fettle::server
