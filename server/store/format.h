// The version of a store's format, and the making of a store.

#pragma once

#include <string>

#include "server/store/connection.h"
#include "server/store/schema.h"

namespace fettle::store {

// False for an empty database, and FAILED_PRECONDITION for a store of a newer format.
absl::StatusOr<bool> HoldsStore(Connection& connection);

// Makes every table, unless they are there. Within a write transaction.
absl::Status MakeStore(Connection& connection);

// The names of the first `count` columns, with commas between.
std::string ColumnList(const Table& table, std::size_t count);

}  // namespace fettle::store
