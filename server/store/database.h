// The store's database: SQLite in a folder or in memory, or PostgreSQL.

#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "server/store/transaction.h"

namespace fettle::store {

// The location of a store that keeps nothing on disk.
inline constexpr char kInMemory[] = ":memory:";

// $XDG_STATE_HOME/fettle, or else ~/.local/state/fettle.
std::string DefaultLocation();

// Twelve random hexadecimal digits.
std::string NewId();

struct DatabaseOptions {
  std::string location = kInMemory;  // Or a folder, or a postgresql:// URL, which is never logged.
  int max_queued_writes = 256;
  std::chrono::milliseconds patience{10'000};  // With a database that cannot be reached.
};

// Counts since the database was opened.
struct Statistics {
  std::int64_t writes = 0;          // That were committed.
  std::int64_t commits = 0;         // Each is one sync of the disk.
  std::int64_t failed_commits = 0;  // By an error of the database, retries included.
  std::int64_t refused_writes = 0;  // For a full queue.
  std::int64_t queued_writes = 0;   // Now.
  double commit_seconds = 0;
};

using ReadBody = absl::FunctionRef<absl::Status(ReadTransaction&)>;
using WriteBody = absl::FunctionRef<absl::Status(WriteTransaction&)>;

// Hears a message, or nothing if messages may have been missed. It must be quick, and must not use
// the database.
using Listener = std::function<void(std::optional<std::string_view> message)>;

// Its listener is not called once the last copy is gone. It must not outlive the database.
using Subscription = std::shared_ptr<void>;

// Thread-safe. A body may be run several times, so it must set its outputs afresh, and it must not
// call the database. Errors: UNAVAILABLE if the database stays out of reach, in which case a write
// may or may not have happened, and RESOURCE_EXHAUSTED for a full disk or a full queue.
class Database {
 public:
  // Makes the store if there is none. FAILED_PRECONDITION for one that a newer Fettle wrote, or for
  // a folder that another daemon has.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const DatabaseOptions& options);

  virtual ~Database() = default;

  // Runs `body` on the caller's thread, on a snapshot that holds every acknowledged write. It does
  // not wait for writes in progress.
  virtual absl::Status Read(ReadBody body) = 0;

  // Runs `body` on the writer's thread, and returns once its changes are on disk. Writes that wait
  // together share a commit. If it fails, none of its changes are made and the others' are; that
  // costs nothing if it fails before its first `Execute`.
  //
  // If the reply to a commit is lost, the next run of `body` meets the changes of the last.
  virtual absl::Status Write(WriteBody body) = 0;

  // A replica hears its own announcements before `Write` returns, and others' a moment later.
  [[nodiscard]] virtual Subscription Listen(std::string topic, Listener listener) = 0;

  // Whether the database answers now. It makes no retries.
  virtual absl::Status Check() = 0;

  virtual Statistics statistics() const = 0;

  // Whether other replicas may write to it.
  virtual bool shared() const = 0;

  // Whether it outlasts the process.
  virtual bool durable() const = 0;

  // For people, and free of secrets.
  virtual std::string description() const = 0;
};

}  // namespace fettle::store
