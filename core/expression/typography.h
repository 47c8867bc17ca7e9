// The signs that word processors and PDFs put in place of those on a keyboard.

#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace fettle {

// The text with each such dash, multiplication sign, comparison and space in ASCII. Refuses a sign
// that could mean two things, or has no equal, and says what to write.
absl::StatusOr<std::string> WithKeyboardSigns(std::string_view text);

}  // namespace fettle
