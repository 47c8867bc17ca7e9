// What the tests of discrete models' files share.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/random.h"
#include "core/discrete/model.h"

namespace fettle::testing {

using Dense = std::vector<double>;

struct ModelFile {
  static ModelFile OfExample(const std::string& name);

  // With the first `from` replaced.
  ModelFile With(const std::string& from, const std::string& to) const;

  // Errors name the file and the line.
  absl::StatusOr<DiscreteModel> Read(std::size_t memory_bytes = 100'000'000) const;

  std::string name;
  std::string text;
};

Dense Densely(std::span<const Chance> row, int columns);

// Changes one chance so that the row sums to 1, and gives its column; or nothing, if none will do.
std::optional<int> Balance(std::span<double> row, Random& random);

// The least expected cost of so many steps, by trying every choice after every history.
double BruteForceCost(const DiscreteModel& model, int steps);

}  // namespace fettle::testing
