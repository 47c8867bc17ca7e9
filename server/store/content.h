// Bytes of any length, such as a model's, kept in pieces so that no write holds up others for long.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/store/database.h"

namespace fettle::store {

// Content on its way into the store. Unless it has been attached, it is removed again.
class Draft {
 public:
  Draft(Database& database, std::string bytes) : database_(database), bytes_(std::move(bytes)) {}
  ~Draft();

  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  // Writes all but the last piece, each by itself.
  absl::Status Stage();

  // Completes it, in the transaction that makes a row refer to it.
  absl::Status Attach(WriteTransaction& transaction);

  const std::string& id() const { return id_; }
  std::int64_t size() const { return std::ssize(bytes_); }

 private:
  void WriteNextPiece(WriteTransaction& transaction) const;

  Database& database_;
  const std::string bytes_;
  const std::string id_ = NewId() + NewId();
  std::int64_t staged_bytes_ = 0;
  bool attached_ = false;
};

absl::StatusOr<std::string> ReadContent(ReadTransaction& transaction, const std::string& id,
                                        std::int64_t size);

void DeleteContent(WriteTransaction& transaction, const std::string& id);

// Removes what crashes left of drafts. For a daemon that is starting.
absl::Status SweepDrafts(Database& database);

}  // namespace fettle::store
