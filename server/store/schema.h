// The store's tables, as data, so that one description makes them in both databases and copies
// them to and from a backup.

#pragma once

#include <string>
#include <vector>

#include "server/store/transaction.h"

namespace fettle::store {

// To be raised whenever an older Fettle would misread a store.
inline constexpr int kFormatVersion = 2;

enum class Type { kInteger, kText, kBlob };

struct Column {
  std::string name;
  Type type;
};

struct Table {
  std::string name;
  std::vector<Column> columns;
  int key_columns = 1;               // How many of the first columns make the primary key.
  std::vector<std::string> indexes;  // Each a list of columns, such as "policy, name".
  // SQLite keeps such rows in the key's own tree, which saves a page a write. For rows that are
  // mostly under 1,000 bytes.
  bool small_rows = false;
  int rows_at_once = 1'000;  // How many a backup holds in memory.
  int first_format = 1;      // The first that has it.
};

// Every table of a format, but the one that holds its version.
std::vector<Table> AllTables(int format = kFormatVersion);

// Those among them that hold assets.
std::vector<Table> AssetTables();

// FAILED_PRECONDITION if an asset's log refers to the policy.
absl::Status CheckPolicyUnused(ReadTransaction& transaction, const std::string& policy);

// NOT_FOUND unless the policy is stored. A write that makes a log refer to a policy calls this.
absl::Status CheckPolicyStored(ReadTransaction& transaction, const std::string& policy);

// NOT_FOUND, naming the `kind` of resource.
absl::Status NoSuch(std::string_view kind, std::string_view name);

}  // namespace fettle::store
