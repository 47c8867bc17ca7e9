// Backups. One is a single SQLite file, whichever database it came from or goes to.

#pragma once

#include <string>

#include "absl/status/status.h"

namespace fettle::store {

// Copies the store as it stood at one moment, while daemons go on using it. The file appears whole
// or not at all, and never in place of another.
absl::Status BackUp(const std::string& location, const std::string& file);

// Fills the store in one transaction, and refuses one that holds anything.
absl::Status Restore(const std::string& file, const std::string& location);

}  // namespace fettle::store
