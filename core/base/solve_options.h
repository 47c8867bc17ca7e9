// What every solver takes and reports, whatever the kind of model.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "core/base/budget.h"

namespace fettle {

struct SolveOptions {
  std::string method;         // Empty: the solver chooses.
  std::optional<double> gap;  // Relative to the value. Each kind of model has its own default.
  std::uint64_t seed = 0;
  Limits limits = {.seconds = 60};

  absl::Status Validate() const;
};

struct Progress {
  std::string phase;  // "improving", "checking" or "refining".
  double seconds = 0;
  double value = 0;  // In the model's own terms, costs or rewards.
  int round = 0;
  std::int64_t backups = 0;
  std::optional<double> lower;  // Around the optimum, where they are proven.
  std::optional<double> upper;
};

// Called on the thread that called the solver. It must return quickly.
using OnProgress = std::function<void(const Progress&)>;

}  // namespace fettle
