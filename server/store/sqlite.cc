#include "server/store/sqlite.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "core/base/errors.h"
#include "server/store/database.h"
#include "server/store/format.h"

namespace fettle::store {
namespace {

namespace fs = std::filesystem;

// A longer log lets a checkpoint copy a busy page once for many commits.
constexpr int kCheckpointPages = 8'000;
constexpr int kOverduePages = 4 * kCheckpointPages;
constexpr int kBusyMilliseconds = 200;
constexpr int kMostDoublings = 4;
constexpr std::size_t kLargeBlobBytes = 1 << 20;
constexpr std::uintmax_t kReserveBytes = 100'000'000;  // For the log and its checkpoint.

const Dialect kDialect = {
    .begin_read = "BEGIN",
    .begin_write = {"BEGIN IMMEDIATE"},
    .find_table = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = $1",
    .integer_type = "INTEGER",
    .text_type = "TEXT",
    .blob_type = "BLOB",
    .small_rows = " WITHOUT ROWID"};

// SQLite takes a null pointer for NULL, even with a length of 0.
const char* DataOf(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

int Bind(sqlite3_stmt* statement, int index, const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return sqlite3_bind_int64(statement, index, *integer);
  }
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return sqlite3_bind_text64(statement, index, DataOf(*text), text->size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  const std::string_view bytes = std::get<Blob>(value).bytes;
  return sqlite3_bind_blob64(statement, index, DataOf(bytes), bytes.size(), SQLITE_STATIC);
}

bool IsLarge(const Value& value) {
  const auto* blob = std::get_if<Blob>(&value);
  return blob != nullptr && blob->bytes.size() >= kLargeBlobBytes;
}

Row RowOf(sqlite3_stmt* statement) {
  Row row(sqlite3_column_count(statement));
  for (int i = 0; i < row.size(); ++i) {
    if (sqlite3_column_type(statement, i) == SQLITE_INTEGER) {
      row[i].integer = sqlite3_column_int64(statement, i);
    } else if (const void* bytes = sqlite3_column_blob(statement, i)) {
      row[i].bytes.assign(static_cast<const char*>(bytes), sqlite3_column_bytes(statement, i));
    }
  }
  return row;
}

class SqliteConnection final : public Connection {
 public:
  static absl::StatusOr<std::unique_ptr<SqliteConnection>> Open(const std::string& file,
                                                                Role role) {
    // Counting memory would put one lock around every allocation.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    const int mode =
        role == Role::kWriter ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    auto connection = std::make_unique<SqliteConnection>();
    const int code =
        sqlite3_open_v2(file.c_str(), &connection->database_, mode | SQLITE_OPEN_NOMUTEX, nullptr);
    if (code != SQLITE_OK) {
      return absl::FailedPreconditionError(fmt::format("SQLite: {}", sqlite3_errstr(code)));
    }
    sqlite3_busy_timeout(connection->database_, kBusyMilliseconds);
    return connection;
  }

  SqliteConnection() : Connection(kDialect) {}

  ~SqliteConnection() override {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(database_);
  }

  // Sets up the write-ahead log, with a sync for each commit.
  absl::Status UseLog() {
    FETTLE_ASSIGN_OR_RETURN(const Rows mode, Query("PRAGMA journal_mode = WAL", {}));
    if (mode.at(0)[0].bytes != "wal") {
      return absl::FailedPreconditionError("its file system cannot hold a write-ahead log");
    }
    for (const char* setting : {"synchronous = FULL", "cache_size = -65536", "temp_store = MEMORY",
                                "secure_delete = FAST", "journal_size_limit = 67108864"}) {
      Execute(fmt::format("PRAGMA {}", setting));
    }
    sqlite3_wal_hook(database_, &SqliteConnection::AfterCommit, this);
    return Finish();
  }

  bool idle() const override { return sqlite3_get_autocommit(database_) != 0; }

 private:
  // Readers that overlap for ever would keep the log from starting again, so now and then it waits
  // for them, longer each time. A checkpoint that fails loses nothing, and the commit stands.
  static int AfterCommit(void* self, sqlite3* database, const char* name, int pages) {
    int& waits = static_cast<SqliteConnection*>(self)->waits_;
    if (pages < kCheckpointPages) {
      waits = 0;
    } else if (pages < (waits + 1) * kOverduePages) {
      sqlite3_wal_checkpoint_v2(database, name, SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
    } else {
      sqlite3_busy_timeout(database, kBusyMilliseconds << std::min(waits++, kMostDoublings));
      sqlite3_wal_checkpoint_v2(database, name, SQLITE_CHECKPOINT_RESTART, nullptr, nullptr);
      sqlite3_busy_timeout(database, kBusyMilliseconds);
    }
    return SQLITE_OK;
  }

  absl::Status Send(std::string_view sql, Values values, Rows* rows) override {
    if (std::ranges::any_of(values, IsLarge)) FETTLE_RETURN_IF_ERROR(CheckReserve());
    FETTLE_ASSIGN_OR_RETURN(sqlite3_stmt* const prepared, Prepare(sql));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> reset(prepared, sqlite3_reset);
    if (sqlite3_bind_parameter_count(prepared) != values.size()) {
      return absl::InternalError(fmt::format("{} values do not fit: {}", values.size(), sql));
    }
    for (int i = 0; i < values.size(); ++i) {
      if (const int code = Bind(prepared, i + 1, values[i]); code != SQLITE_OK) return Error(code);
    }
    errno = 0;
    int code = SQLITE_OK;
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW) {
      if (rows != nullptr) rows->push_back(RowOf(prepared));
    }
    return code == SQLITE_DONE ? absl::OkStatus() : Error(code);
  }

  absl::Status Wait() override { return absl::OkStatus(); }

  // A model that took the last of the disk would stop all other writes, even once it was discarded:
  // its pages could never leave the log.
  absl::Status CheckReserve() {
    std::error_code no_disk;
    const fs::space_info disk = fs::space(File(), no_disk);
    if (no_disk) return absl::OkStatus();
    Rows reusable;
    FETTLE_RETURN_IF_ERROR(
        Send("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size", {},
             &reusable));
    const std::uintmax_t room = disk.available + reusable[0][0].integer;
    return room >= std::min(kReserveBytes, disk.capacity / 2) ? absl::OkStatus() : Full();
  }

  // Empty for a database in memory.
  fs::path File() const {
    const char* name = sqlite3_db_filename(database_, "main");
    return name != nullptr ? name : "";
  }

  absl::Status Full() const {
    return absl::ResourceExhaustedError(
        fmt::format("no room for {}: the disk is full", File().filename().string()));
  }

  absl::StatusOr<sqlite3_stmt*> Prepare(std::string_view sql) {
    if (const auto found = statements_.find(sql); found != statements_.end()) return found->second;
    // To SQLite $2 is a name, numbered by where it first appears, and ?2 is a number.
    std::string numbered(sql);
    std::ranges::replace(numbered, '$', '?');
    sqlite3_stmt* statement = nullptr;
    const int code = sqlite3_prepare_v3(database_, numbered.c_str(), -1, SQLITE_PREPARE_PERSISTENT,
                                        &statement, nullptr);
    if (code != SQLITE_OK) return Error(code);
    return statements_[std::string(sql)] = statement;
  }

  absl::Status Error(int code) const {
    const bool no_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    if (code == SQLITE_FULL || (code == SQLITE_IOERR && no_room)) return Full();
    const std::string message = fmt::format("SQLite: {}", sqlite3_errmsg(database_));
    if (code == SQLITE_BUSY || code == SQLITE_PROTOCOL) return absl::UnavailableError(message);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return absl::DataLossError(message);
    if (code == SQLITE_NOMEM) return absl::ResourceExhaustedError(message);
    return absl::InternalError(message);
  }

  sqlite3* database_ = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
  int waits_ = 0;  // For readers, since the log last started again.
};

class Memory final : public Backend {
 public:
  absl::StatusOr<std::unique_ptr<Connection>> Connect(Role /*role*/) override {
    return SqliteConnection::Open(kInMemory, Role::kWriter);
  }

  bool shared() const override { return false; }
  bool durable() const override { return false; }
  std::string description() const override { return "memory"; }
};

// One connection writes and checkpoints, and the others are read-only: before version 3.51.3, a
// checkpoint on one connection can race with a commit on another, and lose it.
class Folder final : public Backend {
 public:
  explicit Folder(const fs::path& folder)
      : folder_(fs::absolute(folder) / ""), file_(folder_ / "fettle.db") {}

  ~Folder() override {
    if (lock_ >= 0) close(lock_);
  }

  absl::Status Claim() override {
    FETTLE_RETURN_IF_ERROR(Make(folder_.parent_path()));
    lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock_ < 0 || flock(lock_, LOCK_EX | LOCK_NB) != 0 || access(folder_.c_str(), W_OK) != 0) {
      return absl::FailedPreconditionError(
          errno == EWOULDBLOCK ? "another fettled is using it; give this one its own with --store"
                               : std::strerror(errno));
    }
    std::error_code error;
    if (!fs::exists(file_, error)) {
      // SQLite would let everybody read it. Its log takes on the same rights.
      const int made = open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
      if (made < 0) return absl::FailedPreconditionError(std::strerror(errno));
      close(made);
      return absl::OkStatus();
    }
    // A newer store must stay untouched. When a writer closes, it folds in a log that it found,
    // and a reader leaves behind one that it did not find.
    const bool has_log = fs::exists(file_.string() + "-wal", error);
    FETTLE_ASSIGN_OR_RETURN(const auto connection,
                            OpenSqliteFile(file_, has_log ? Role::kReader : Role::kWriter));
    return FormatOf(*connection).status();
  }

  absl::StatusOr<std::unique_ptr<Connection>> Connect(Role role) override {
    if (access(file_.c_str(), R_OK) != 0) {
      return absl::FailedPreconditionError(fmt::format("fettle.db: {}", std::strerror(errno)));
    }
    FETTLE_ASSIGN_OR_RETURN(auto connection, SqliteConnection::Open(file_, role));
    if (role == Role::kWriter) FETTLE_RETURN_IF_ERROR(connection->UseLog());
    return connection;
  }

  bool shared() const override { return false; }
  bool durable() const override { return true; }
  std::string description() const override { return folder_.parent_path(); }

 private:
  static absl::Status Make(const fs::path& folder) {
    if (access(folder.c_str(), F_OK) == 0) return absl::OkStatus();
    FETTLE_RETURN_IF_ERROR(Make(folder.parent_path()));
    if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
      return absl::FailedPreconditionError(
          fmt::format("cannot make {}: {}", folder.string(), std::strerror(errno)));
    }
    return SyncFolder(folder.parent_path());
  }

  const fs::path folder_;  // Ends with a slash.
  const fs::path file_;
  int lock_ = -1;
};

}  // namespace

std::unique_ptr<Backend> SqliteInMemory() { return std::make_unique<Memory>(); }

std::unique_ptr<Backend> SqliteInFolder(const fs::path& folder) {
  return std::make_unique<Folder>(folder);
}

absl::StatusOr<std::unique_ptr<Connection>> OpenSqliteFile(const fs::path& file, Role role) {
  // A relative name could be taken for a URI.
  return SqliteConnection::Open(fs::absolute(file), role);
}

absl::Status SyncFolder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int error = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  if (error == 0) return absl::OkStatus();
  return absl::InternalError(
      fmt::format("cannot sync {}: {}", folder.string(), std::strerror(error)));
}

}  // namespace fettle::store
