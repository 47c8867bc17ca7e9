// From the text of constraints to the domain that they cut out.

#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/imdp/controls/control_space.h"
#include "core/imdp/controls/domain.h"

namespace fettle::controls {

// Refuses a constraint that cannot be proved convex, as the field `constraints[i]`. The domain may
// be empty.
absl::StatusOr<Domain> CutDomain(const ControlSpace& space,
                                 std::span<const std::string> constraints);

}  // namespace fettle::controls
