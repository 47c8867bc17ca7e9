// A POMDP's idle action: the one for a step of which an asset's log names none.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace fettle::server {

// The action that is `named`, or else the only one that is free, if there is just one.
absl::StatusOr<std::optional<int>> FindIdle(std::string_view named,
                                            std::span<const std::string> actions,
                                            const std::function<bool(int)>& is_free);

// Refuses a move that names no action, in a model that has no idle one.
absl::Status NoIdleAction();

}  // namespace fettle::server
