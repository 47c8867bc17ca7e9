#include "server/store/backup.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "server/store/database.h"
#include "server/store/format.h"
#include "server/store/sqlite.h"

namespace fettle::store {
namespace {

namespace fs = std::filesystem;
using Sink = absl::FunctionRef<void(std::string_view sql, Values values)>;

// "$1, $2" and so on.
std::string Parameters(std::size_t count) {
  std::string list = "$1";
  for (std::size_t i = 2; i <= count; ++i) list += fmt::format(", ${}", i);
  return list;
}

std::vector<Value> ValuesOf(const Table& table, const Row& row, std::size_t count) {
  std::vector<Value> values;
  for (std::size_t i = 0; i < count; ++i) {
    const Type type = table.columns[i].type;
    values.push_back(type == Type::kInteger ? Value(row[i].integer)
                     : type == Type::kText  ? Value(row[i].bytes)
                                            : Value(Blob{row[i].bytes}));
  }
  return values;
}

absl::Status CopyTable(const Table& table, ReadTransaction& source, Sink sink) {
  const std::size_t width = table.columns.size();
  const std::string columns = ColumnList(table, width);
  const std::string key = ColumnList(table, table.key_columns);
  const auto select = [&](const std::string& condition) {
    return fmt::format("SELECT {} FROM {} {} ORDER BY {} LIMIT {}", columns, table.name, condition,
                       key, table.rows_at_once);
  };
  const std::string next =
      select(fmt::format("WHERE ({}) > ({})", key, Parameters(table.key_columns)));
  const std::string insert =
      fmt::format("INSERT INTO {} ({}) VALUES ({})", table.name, columns, Parameters(width));

  FETTLE_ASSIGN_OR_RETURN(Rows rows, source.Query(select(""), {}));
  while (!rows.empty()) {
    for (const Row& row : rows) sink(insert, ValuesOf(table, row, width));
    FETTLE_ASSIGN_OR_RETURN(rows,
                            source.Query(next, ValuesOf(table, rows.back(), table.key_columns)));
  }
  return absl::OkStatus();
}

absl::Status CopyTables(Connection& source, Sink sink) {
  FETTLE_ASSIGN_OR_RETURN(const int format, FormatOf(source));
  for (const Table& table : AllTables(format)) {
    FETTLE_RETURN_IF_ERROR(CopyTable(table, source, sink));
  }
  return absl::OkStatus();
}

// Begins the snapshot that is to be copied.
absl::Status BeginCopy(Connection& source) {
  source.BeginRead();
  FETTLE_ASSIGN_OR_RETURN(const int format, FormatOf(source));
  return format > 0 ? absl::OkStatus() : absl::FailedPreconditionError("it holds no store");
}

absl::Status Explained(const std::string& attempt, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), fmt::format("cannot {}: {}", attempt, std::string(status.message()))};
}

absl::Status FileError() { return absl::FailedPreconditionError(std::strerror(errno)); }

absl::Status WriteBackup(Connection& source, const fs::path& file) {
  if (access(file.c_str(), F_OK) == 0) return absl::FailedPreconditionError("it exists already");
  std::string draft = file.string() + ".partial-XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) return FileError();
  const absl::Cleanup clean_up = [&] {
    close(descriptor);
    unlink(draft.c_str());
  };
  {
    FETTLE_ASSIGN_OR_RETURN(const auto target, OpenSqliteFile(draft, Role::kWriter));
    target->Execute("PRAGMA journal_mode = MEMORY");
    target->Execute("PRAGMA cache_size = -65536");
    target->BeginWrite();
    // In the format of its source, so that the release that wrote that can restore it.
    FETTLE_ASSIGN_OR_RETURN(const int format, FormatOf(source));
    FETTLE_RETURN_IF_ERROR(MakeStore(*target, format));
    FETTLE_RETURN_IF_ERROR(target->End(CopyTables(
        source, [&](std::string_view sql, Values values) { target->Execute(sql, values); })));
  }
  if (fsync(descriptor) != 0) return FileError();
  // Again, since the copy took a while. Network file systems cannot make this atomic.
  if (access(file.c_str(), F_OK) == 0) return absl::FailedPreconditionError("it exists already");
  if (std::rename(draft.c_str(), file.c_str()) != 0) return FileError();
  return SyncFolder(fs::absolute(file).parent_path());
}

absl::StatusOr<std::unique_ptr<Connection>> OpenStore(Backend& backend) {
  FETTLE_ASSIGN_OR_RETURN(auto source, backend.Connect(Role::kReader));
  FETTLE_RETURN_IF_ERROR(BeginCopy(*source));
  return source;
}

absl::StatusOr<std::unique_ptr<Connection>> OpenBackup(const fs::path& file) {
  if (access(file.c_str(), R_OK) != 0) return FileError();
  if (!fs::is_regular_file(file)) return absl::FailedPreconditionError("it is not a file");
  FETTLE_ASSIGN_OR_RETURN(auto source, OpenSqliteFile(file, Role::kReader));
  FETTLE_RETURN_IF_ERROR(BeginCopy(*source));
  // SQLite reads what is missing from the last page as zeros.
  FETTLE_ASSIGN_OR_RETURN(const Rows page, source->Query("PRAGMA page_size", {}));
  FETTLE_ASSIGN_OR_RETURN(const Rows verdict, source->Query("PRAGMA quick_check(1)", {}));
  if (fs::file_size(file) % page[0][0].integer != 0 || verdict[0][0].bytes != "ok") {
    return absl::DataLossError("it is damaged, or was cut short");
  }
  return source;
}

absl::Status CheckEmpty(ReadTransaction& transaction) {
  for (const Table& table : AllTables()) {
    FETTLE_ASSIGN_OR_RETURN(
        const Rows rows,
        transaction.Query(fmt::format("SELECT 1 FROM {} LIMIT 1", table.name), {}));
    if (!rows.empty()) {
      return absl::FailedPreconditionError(
          "it holds data already; restore into a new folder or database");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status BackUp(const std::string& location, const std::string& file) {
  FETTLE_ASSIGN_OR_RETURN(const auto backend, Locate(location));
  const auto source = OpenStore(*backend);
  FETTLE_RETURN_IF_ERROR(Explained("read the store in " + backend->description(), source.status()));
  return Explained("write the backup " + file, WriteBackup(**source, file));
}

absl::Status Restore(const std::string& file, const std::string& location) {
  if (location == kInMemory) return absl::InvalidArgumentError("a store in memory keeps nothing");
  const auto source = OpenBackup(file);
  FETTLE_RETURN_IF_ERROR(Explained("read the backup " + file, source.status()));
  FETTLE_ASSIGN_OR_RETURN(const auto database, Database::Open({.location = location}));
  const auto fill = [&](WriteTransaction& target) {
    FETTLE_RETURN_IF_ERROR(CheckEmpty(target));
    return CopyTables(**source,
                      [&](std::string_view sql, Values values) { target.Execute(sql, values); });
  };
  return Explained("restore into " + database->description(), database->Write(fill));
}

}  // namespace fettle::store
