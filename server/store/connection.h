// What an adapter gives the store: statements sent down one connection.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/store/transaction.h"

namespace fettle::store {

// All that differs between the databases' SQL.
struct Dialect {
  std::string begin_read;
  std::vector<std::string> begin_write;  // Ends by shutting out every other writer.
  std::string find_table;                // Gives a row if there is a table named $1.
  std::string announce;                  // Sends $1 to the other replicas, if there can be any.
  std::string integer_type;
  std::string text_type;
  std::string blob_type;
  std::string small_rows;  // Follows the definition of a table that has them.
};

// For one thread at a time. UNAVAILABLE stands for every error that another try may cure.
class Connection : public ReadTransaction {
 public:
  explicit Connection(const Dialect& dialect) : dialect_(dialect) {}

  absl::StatusOr<Rows> Query(std::string_view sql, Values values) final;
  absl::StatusOr<std::vector<Rows>> QueryEach(std::string_view sql,
                                              std::span<const std::vector<Value>> each) final;

  // `rows` is filled by the time that `Finish` returns.
  void Execute(std::string_view sql, Values values = {}, Rows* rows = nullptr);

  // Waits for what has been executed, and gives the transaction's first error.
  absl::Status Finish();

  void BeginRead();
  void BeginWrite();

  // Commits, unless `outcome` or a statement failed. The statement's error comes first.
  absl::Status End(const absl::Status& outcome);

  // The first error so far, without waiting.
  const absl::Status& status() const { return status_; }
  const Dialect& dialect() const { return dialect_; }

  // Whether another transaction can begin.
  virtual bool idle() const = 0;

 protected:
  virtual absl::Status Send(std::string_view sql, Values values, Rows* rows) = 0;
  virtual absl::Status Wait() = 0;

 private:
  const Dialect& dialect_;
  absl::Status status_;
};

enum class Role {
  kWriter,
  kReader,
  kProbe,  // A reader that gives up soon.
};

// Called with each announcement, and with nothing after a time in which some may have been missed.
using Receiver = std::function<void(const char* announcement)>;

// A database, wherever it is.
class Backend {
 public:
  virtual ~Backend() = default;

  // Makes the place if need be, and keeps out any daemon that could not share it.
  virtual absl::Status Claim() { return absl::OkStatus(); }

  virtual absl::StatusOr<std::unique_ptr<Connection>> Connect(Role role) = 0;

  // Calls `receiver`, on a thread of its own, until this is destroyed.
  virtual void Receive(const Receiver& /*receiver*/) {}

  virtual bool shared() const = 0;
  // If not, it has one connection only.
  virtual bool durable() const = 0;
  virtual std::string description() const = 0;
};

// Tells a folder from a URL. It touches neither.
absl::StatusOr<std::unique_ptr<Backend>> Locate(const std::string& location);

}  // namespace fettle::store
