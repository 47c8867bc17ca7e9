// The adapter for PostgreSQL.

#pragma once

#include <memory>
#include <string>

#include "server/store/connection.h"

namespace fettle::store {

// Checks the URL, without connecting. No error quotes it.
absl::StatusOr<std::unique_ptr<Backend>> PostgresAt(const std::string& url);

}  // namespace fettle::store
