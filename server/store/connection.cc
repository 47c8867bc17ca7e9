#include "server/store/connection.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/match.h"
#include "core/base/errors.h"
#include "server/store/database.h"
#include "server/store/postgres.h"
#include "server/store/sqlite.h"

namespace fettle::store {
namespace {

// PostgreSQL cannot hold such a text, and SQLite would cut it short in places.
bool HoldsNul(const Value& value) {
  const auto* text = std::get_if<std::string_view>(&value);
  return text != nullptr && text->find('\0') != std::string_view::npos;
}

}  // namespace

absl::StatusOr<Rows> Connection::Query(std::string_view sql, Values values) {
  Rows rows;
  Execute(sql, values, &rows);
  FETTLE_RETURN_IF_ERROR(Finish());
  return rows;
}

absl::StatusOr<std::vector<Rows>> Connection::QueryEach(std::string_view sql,
                                                        std::span<const std::vector<Value>> each) {
  std::vector<Rows> results(each.size());
  for (std::size_t i = 0; i < each.size(); ++i) Execute(sql, each[i], &results[i]);
  FETTLE_RETURN_IF_ERROR(Finish());
  return results;
}

void Connection::Execute(std::string_view sql, Values values, Rows* rows) {
  if (!status_.ok()) return;
  status_ = std::ranges::any_of(values, HoldsNul)
                ? absl::InvalidArgumentError("a name or an id holds the character NUL")
                : Send(sql, values, rows);
}

absl::Status Connection::Finish() {
  status_.Update(Wait());
  return status_;
}

void Connection::BeginRead() { Execute(dialect_.begin_read); }

void Connection::BeginWrite() {
  for (const std::string& sql : dialect_.begin_write) Execute(sql);
}

absl::Status Connection::End(const absl::Status& outcome) {
  if (outcome.ok()) Execute("COMMIT");
  absl::Status status = Finish();
  status.Update(outcome);
  status_ = absl::OkStatus();
  if (!idle()) Query("ROLLBACK", {}).IgnoreError();  // If this fails, the connection is dropped.
  return status;
}

absl::StatusOr<std::unique_ptr<Backend>> Locate(const std::string& location) {
  if (location == kInMemory) return SqliteInMemory();
  if (location.starts_with("postgresql://") || location.starts_with("postgres://")) {
    return PostgresAt(location);
  }
  // A mistyped URL is not quoted, since it may hold a password.
  for (const char* sign : {":/", "password=", "host=", "dbname="}) {
    if (location.empty() || absl::StrContains(location, sign)) {
      return absl::InvalidArgumentError(
          "the store must be a folder, or a URL that starts with postgresql://");
    }
  }
  return SqliteInFolder(location);
}

std::string DefaultLocation() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state == '/') return std::string(state) + "/fettle";
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') {
    const passwd* user = getpwuid(geteuid());
    home = user != nullptr ? user->pw_dir : ".";
  }
  return std::string(home) + "/.local/state/fettle";
}

}  // namespace fettle::store
