// Numbers and lengths of time as people write them. Errors say what was expected.

#pragma once

#include <string_view>

#include "absl/status/statusor.h"

namespace fettle::server {

// A finite decimal number.
absl::StatusOr<double> ParseNumber(std::string_view text);

// A positive length of time such as "250h" or "1.5 years", in seconds.
absl::StatusOr<double> ParseSeconds(std::string_view text);

}  // namespace fettle::server
