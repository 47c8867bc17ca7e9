// A system as an interval MDP of its own, with every row stored.
//
// Against nature, its value is one that a controller of the system achieves. With nature's help, it
// is one that no controller can beat.

#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/abstraction/model.h"
#include "core/base/budget.h"
#include "core/imdp/spec.h"

namespace fettle {

struct AbstractOptions {
  std::map<std::string, int> cells;   // By variable. Left out: the model's.
  std::map<std::string, int> pieces;  // By continuous control. Left out: chosen.
  Limits limits = {.seconds = 60};
};

// Not to be copied: the table views `coefficients`.
struct Abstraction {
  IntervalSpec spec;
  std::vector<double> coefficients;
  std::string property;  // In PRISM's syntax. Empty: the model's own total.
  std::string resolution;
};

// Refuses at once bad options, and a table that cannot fit in the memory limit, with its size.
absl::Status ValidateAbstract(const SystemModel& model, const AbstractOptions& options);

// Half a table is of no use, so a limit or a cancellation is an error.
absl::StatusOr<Abstraction> Abstract(const SystemModel& model, const AbstractOptions& options,
                                     std::stop_token stop);

}  // namespace fettle
