// A saved file's bytes as text.

#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace fettle::records {

// UTF-8 without a byte-order mark, from UTF-8, UTF-16 or Windows-1252. Refuses a workbook and the
// like by name.
absl::StatusOr<std::string> ToUtf8(std::string bytes);

}  // namespace fettle::records
