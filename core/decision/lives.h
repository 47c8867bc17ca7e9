// A rough look at how long an asset lasts with no action, which sets the scale of all else.

#pragma once

#include <optional>
#include <vector>

#include "core/decision/process.h"

namespace fettle::decision {

class Lives {
 public:
  // Finds none where the model has no failure or no idle action. They begin at the process's start,
  // or with the action `after`.
  Lives(const Process& process, const Halted& halted, std::optional<int> after = std::nullopt);

  // In steps. Nothing, if that share does not fail within `kMaxSteps`.
  std::optional<int> Quantile(double level) const;

  // Steps within which all but a negligible share fail. Nothing, if none was seen to.
  std::optional<int> Reach() const;

 private:
  std::vector<int> lives_;  // Rising. One that did not end is past `kMaxSteps`.
};

}  // namespace fettle::decision
