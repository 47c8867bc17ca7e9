// What lies ahead of an asset, under its policy or with no action.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/decision/process.h"
#include "core/decision/spread.h"

namespace fettle::decision {

struct ForecastOptions {
  bool no_action = false;
  std::optional<int> steps;
  std::vector<double> levels;  // Empty: the usual five.
  std::optional<std::int64_t> episodes;
  std::uint64_t seed = 0;
};

// When something first happens, in steps ahead. What is left out is not reached.
struct Timing {
  struct Quantile {
    std::optional<int> at;
    std::optional<int> earliest;
    std::optional<int> latest;
  };

  std::optional<int> median;
  std::vector<Quantile> quantiles;
  Estimate chance;
  int steps_searched = 0;
  std::string name;
};

struct Forecast {
  struct Row {
    std::vector<Spread> variables;
    std::vector<Estimate> ratings;
    Estimate failed_by;
    Estimate failed;
    Spend spend;
  };

  std::vector<double> levels;
  std::vector<Row> rows;  // By steps ahead, from 0.
  std::optional<Timing> remaining_life;
  std::optional<Timing> next_failure;
  std::optional<Timing> next_inspection;
  std::optional<Timing> next_action;
  Spend spend;
  Spend discounted_spend;
  std::int64_t episodes = 0;  // 0: every figure is exact.
  std::vector<std::string> warnings;
};

// The same process and options give the same forecast. CANCELLED once `halted` is true.
absl::StatusOr<Forecast> Foretell(const Process& process, const ForecastOptions& options,
                                  const Halted& halted);

}  // namespace fettle::decision
