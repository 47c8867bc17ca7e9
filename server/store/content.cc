#include "server/store/content.h"

#include <ctime>
#include <limits>

#include "core/base/errors.h"

namespace fettle::store {
namespace {

constexpr std::int64_t kPieceBytes = 2 << 20;
// A draft that has not grown for so long is nobody's.
constexpr std::int64_t kAbandonedSeconds = 3'600;

absl::Status DeleteDrafts(WriteTransaction& transaction, std::string_view select, Value value) {
  FETTLE_ASSIGN_OR_RETURN(const Rows drafts, transaction.Query(select, {value}));
  for (const Row& draft : drafts) {
    DeleteContent(transaction, draft[0].bytes);
    transaction.Execute("DELETE FROM drafts WHERE content = $1", {draft[0].bytes});
  }
  return absl::OkStatus();
}

}  // namespace

Draft::~Draft() {
  if (attached_ || staged_bytes_ == 0) return;
  const auto discard = [&](WriteTransaction& transaction) {
    return DeleteDrafts(transaction, "SELECT content FROM drafts WHERE content = $1", id_);
  };
  database_.Write(discard).IgnoreError();  // What is left is swept later.
}

absl::Status Draft::Stage() {
  for (; size() - staged_bytes_ > kPieceBytes; staged_bytes_ += kPieceBytes) {
    FETTLE_RETURN_IF_ERROR(database_.Write([&](WriteTransaction& transaction) {
      transaction.Execute(
          "INSERT INTO drafts VALUES ($1, $2) ON CONFLICT (content) DO UPDATE SET written = $2",
          {id_, std::time(nullptr)});
      WriteNextPiece(transaction);
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

absl::Status Draft::Attach(WriteTransaction& transaction) {
  if (staged_bytes_ > 0) {
    FETTLE_ASSIGN_OR_RETURN(
        const Rows count,
        transaction.Query("SELECT COUNT(*) FROM pieces WHERE content = $1", {id_}));
    if (count[0][0].integer != staged_bytes_ / kPieceBytes) {
      return absl::AbortedError("storing it took so long that it was given up; try again");
    }
    transaction.Execute("DELETE FROM drafts WHERE content = $1", {id_});
  }
  WriteNextPiece(transaction);
  transaction.OnCommit([this] { attached_ = true; });
  return absl::OkStatus();
}

void Draft::WriteNextPiece(WriteTransaction& transaction) const {
  const Blob piece{std::string_view(bytes_).substr(staged_bytes_, kPieceBytes)};
  transaction.Execute("INSERT INTO pieces VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                      {id_, staged_bytes_, piece});
}

absl::StatusOr<std::string> ReadContent(ReadTransaction& transaction, const std::string& id,
                                        std::int64_t size) {
  std::string bytes;
  bytes.reserve(size);
  while (std::ssize(bytes) < size) {
    FETTLE_ASSIGN_OR_RETURN(
        const Rows piece,
        transaction.Query("SELECT bytes FROM pieces WHERE content = $1 AND start = $2",
                          {id, std::ssize(bytes)}));
    if (piece.empty() || piece[0][0].bytes.empty()) {
      return absl::DataLossError("a piece of it is missing from the store");
    }
    bytes += piece[0][0].bytes;
  }
  return bytes;
}

void DeleteContent(WriteTransaction& transaction, const std::string& id) {
  transaction.Execute("DELETE FROM pieces WHERE content = $1", {id});
}

absl::Status SweepDrafts(Database& database) {
  const std::int64_t before = database.shared() ? std::time(nullptr) - kAbandonedSeconds
                                                : std::numeric_limits<std::int64_t>::max();
  return database.Write([&](WriteTransaction& transaction) {
    return DeleteDrafts(transaction, "SELECT content FROM drafts WHERE written < $1", before);
  });
}

}  // namespace fettle::store
