// The version of a store's format, and the making of a store.

#pragma once

#include <string>

#include "server/store/connection.h"
#include "server/store/schema.h"

namespace fettle::store {

// 0 for an empty database, and FAILED_PRECONDITION for a store of a newer format.
absl::StatusOr<int> FormatOf(Connection& connection);

// Makes a store of that format, or brings an older one up to it. Within a write transaction.
absl::Status MakeStore(Connection& connection, int format);

// The names of the first `count` columns, with commas between.
std::string ColumnList(const Table& table, std::size_t count);

}  // namespace fettle::store
