// The adapter for SQLite.

#pragma once

#include <filesystem>
#include <memory>

#include "server/store/connection.h"

namespace fettle::store {

std::unique_ptr<Backend> SqliteInMemory();
std::unique_ptr<Backend> SqliteInFolder(const std::filesystem::path& folder);

// A database that is one file, as a backup is. A reader changes nothing.
absl::StatusOr<std::unique_ptr<Connection>> OpenSqliteFile(const std::filesystem::path& file,
                                                           Role role);

// Makes the names in a folder outlast a power cut.
absl::Status SyncFolder(const std::filesystem::path& folder);

}  // namespace fettle::store
