#include "server/kinds/idle.h"

#include "core/base/errors.h"

namespace fettle::server {

absl::StatusOr<std::optional<int>> FindIdle(std::string_view named,
                                            std::span<const std::string> actions,
                                            const std::function<bool(int)>& is_free) {
  if (!named.empty()) {
    const absl::StatusOr<int> action = FindName("action", named, actions);
    if (!action.ok()) return WithinField("idle", action.status());
    return *action;
  }
  std::optional<int> idle;
  for (int action = 0; action < actions.size(); ++action) {
    if (!is_free(action)) continue;
    if (idle) return std::optional<int>();
    idle = action;
  }
  return idle;
}

absl::Status NoIdleAction() {
  return FieldError("action",
                    "is needed for every step, since the model names no `idle` action and has no "
                    "single action without a cost; name one in the model, or with --idle ACTION "
                    "(`ModelOverrides.idle`) when it is loaded or solved");
}

}  // namespace fettle::server
