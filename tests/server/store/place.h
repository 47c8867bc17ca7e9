// Somewhere to keep a store, in either database.

#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <optional>
#include <string>

#include "server/store/database.h"
#include "tests/support/matchers.h"
#include "tests/support/postgres.h"

namespace fettle::testing {

enum class Engine { kSqlite, kPostgres };

inline void PrintTo(Engine engine, std::ostream* out) {
  *out << (engine == Engine::kSqlite ? "Sqlite" : "Postgres");
}

struct Place {
  explicit Place(Engine engine) {
    if (engine == Engine::kPostgres) postgres.emplace();
  }

  std::string location() const { return postgres ? postgres->url() : folder / "store"; }

  std::unique_ptr<store::Database> Open(store::DatabaseOptions options = {}) const {
    options.location = location();
    return ValueOf(store::Database::Open(options));
  }

  TemporaryFolder folder;
  std::optional<Postgres> postgres;
};

inline absl::Status Execute(store::Database& database, const std::string& sql,
                            store::Values values = {}) {
  return database.Write([&](store::WriteTransaction& transaction) {
    transaction.Execute(sql, values);
    return absl::OkStatus();
  });
}

inline store::Rows Select(store::Database& database, const std::string& sql) {
  store::Rows rows;
  const absl::Status status = database.Read([&](store::ReadTransaction& transaction) {
    const absl::StatusOr<store::Rows> found = transaction.Query(sql, {});
    rows = found.value_or(store::Rows());
    return found.status();
  });
  if (!status.ok()) throw std::runtime_error(status.ToString());
  return rows;
}

inline std::int64_t Count(store::Database& database, const std::string& rows) {
  return Select(database, "SELECT COUNT(*) FROM " + rows)[0][0].integer;
}

}  // namespace fettle::testing

#define FETTLE_ON_BOTH_ENGINES(suite)                                                          \
  INSTANTIATE_TEST_SUITE_P(                                                                    \
      On, suite,                                                                               \
      ::testing::Values(fettle::testing::Engine::kSqlite, fettle::testing::Engine::kPostgres), \
      ::testing::PrintToStringParamName())
