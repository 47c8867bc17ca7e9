// A rough look at how long an asset lasts with no action, which sets the scale of all else.

#pragma once

#include <optional>
#include <vector>

#include "core/decision/process.h"

namespace fettle::decision {

class Lives {
 public:
  // Finds none where the model has no failure or no idle action. They begin at the process's start,
  // or with the action `after`, which is taken a few times over if it does not renew.
  Lives(const Process& process, const Halted& halted, std::optional<int> after = std::nullopt);

  // Puts an asset where these lives begin.
  void Begin(Asset& asset, Random& random) const;

  // In steps. Nothing, if that share does not fail within `kMaxSteps`.
  std::optional<int> Quantile(double level) const;

  // Steps within which all but a negligible share fail. Nothing, if none was seen to.
  std::optional<int> Reach() const;

 private:
  const Outline& outline_;
  std::optional<int> after_;
  std::vector<int> lives_;  // Rising. One that did not end is past `kMaxSteps`.
};

}  // namespace fettle::decision
