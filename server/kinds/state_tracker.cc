#include "server/kinds/state_tracker.h"

#include <fmt/core.h>

namespace fettle::server {

absl::Status RefuseHiddenNews(const Happening& happening, std::string_view kind) {
  if (!happening.failed && happening.readings.empty()) return absl::OkStatus();
  return FieldError(happening.failed ? "failed" : "readings",
                    fmt::format("{} is fully observed, so report its state instead", kind));
}

absl::Status CheckCounts(const v1::Belief& belief) {
  constexpr int kMostSteps = 2'000'000'000;
  for (const auto& [field, count] :
       {std::pair("step", belief.step()), std::pair("unseen_steps", belief.unseen_steps())}) {
    if (count >= 0 && count <= kMostSteps) continue;
    return FieldError(field, fmt::format("must be from 0 to {}", kMostSteps));
  }
  return absl::OkStatus();
}

void WarnIfOutOfDate(const v1::Belief& belief, v1::Answer& answer) {
  const int steps = belief.unseen_steps();
  if (steps <= 0) return;
  answer.set_value_checked(false);
  answer.add_warnings(
      fmt::format("The state was last reported {} step{} ago, and this advice takes it to be the "
                  "same. Report the present state before acting.",
                  steps, steps == 1 ? "" : "s"));
}

}  // namespace fettle::server
