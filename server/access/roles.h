// What each role may call.

#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"

namespace fettle::server {

// Each may do all that those before it may.
enum class Role { kReader, kRecorder, kAdmin };

std::string_view NameOf(Role role);
absl::StatusOr<Role> RoleNamed(std::string_view name);

// The least role that may call `method`, such as "JobService.GetJob". Nobody may call a method
// that has none.
std::optional<Role> RoleFor(std::string_view method);

}  // namespace fettle::server
