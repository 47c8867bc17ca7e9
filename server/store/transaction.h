// SQL as the store's users see it, the same on SQLite and PostgreSQL.
//
// Parameters are written $1, $2 and so on. There are integers, texts and blobs, and no NULL: an
// aggregate of no rows reads as 0 or as empty. Each distinct statement is prepared once and kept,
// so values belong in parameters. Texts compare byte by byte.

#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace fettle::store {

struct Blob {
  std::string_view bytes;
};

// What it points to need only last for the call. A text with a NUL in it is refused.
using Value = std::variant<std::int64_t, std::string_view, Blob>;
using Values = absl::Span<const Value>;

struct Cell {
  std::int64_t integer = 0;
  std::string bytes;  // Of a text or a blob.
};
using Row = std::vector<Cell>;
using Rows = std::vector<Row>;

// After an error from the database every later statement fails, and so does the transaction.
class ReadTransaction {
 public:
  virtual ~ReadTransaction() = default;

  // Only for statements that change nothing.
  virtual absl::StatusOr<Rows> Query(std::string_view sql, Values values) = 0;

  // The rows of one query for each list of values, in one round trip.
  virtual absl::StatusOr<std::vector<Rows>> QueryEach(std::string_view sql,
                                                      std::span<const std::vector<Value>> each) = 0;
};

// No other write runs meanwhile, on any replica, so what it has read stays true until it commits.
class WriteTransaction : public ReadTransaction {
 public:
  // Does not wait for the database. An error comes from the next query, or fails the transaction.
  virtual void Execute(std::string_view sql, Values values) = 0;

  // Tells the topic's listeners on every replica, if this commits. A topic has no spaces, and a
  // message at most 4,000 bytes. Equal announcements in one commit are heard once.
  virtual void Announce(std::string_view topic, std::string_view message) = 0;

  // Runs once this is on disk, before `Write` returns, and in the order of this replica's writes.
  // It must be quick, and must not use the database.
  virtual void OnCommit(std::function<void()> action) = 0;
};

}  // namespace fettle::store
