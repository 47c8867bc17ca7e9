#include "server/records/shelf.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "fettle/v1/records_service.pb.h"
#include "server/access/caller.h"
#include "server/records/fingerprint.h"
#include "server/records/messages.h"
#include "server/registry/clock.h"
#include "server/registry/paging.h"
#include "server/store/content.h"
#include "server/store/schema.h"

namespace fettle::server {
namespace {

using store::Row;
using store::Rows;

constexpr char kPrefix[] = "records/";
constexpr std::int64_t kKeptSeconds = 7 * 86'400;
constexpr std::size_t kMaxFileNameBytes = 1'000;
constexpr std::int64_t kMaxMegabytesInMemory = 1'000;
constexpr int kDigitsInName = 24;
const std::string kSelect = "SELECT name, record, content, size FROM records";
enum Column { kName, kRecord, kContent, kSize };

absl::StatusOr<Row> FindRow(store::ReadTransaction& transaction, const std::string& name) {
  FETTLE_ASSIGN_OR_RETURN(Rows rows, transaction.Query(kSelect + " WHERE name = $1", {name}));
  if (!rows.empty()) return std::move(rows[0]);
  return absl::NotFoundError(
      fmt::format("there are no records named '{:.200}'; an upload is kept for a week", name));
}

void DeleteRow(store::WriteTransaction& transaction, const Row& row) {
  DeleteContent(transaction, row[kContent].bytes);
  transaction.Execute("DELETE FROM records WHERE name = $1", {row[kName].bytes});
}

absl::Status CheckRoomInMemory(store::ReadTransaction& transaction, std::int64_t bytes) {
  FETTLE_ASSIGN_OR_RETURN(const Rows kept, transaction.Query("SELECT SUM(size) FROM records", {}));
  if (kept[0][0].integer + bytes <= kMaxMegabytesInMemory * 1'000'000) return absl::OkStatus();
  return absl::ResourceExhaustedError(fmt::format(
      "a store in memory is at its limit of {} MB of records; delete some", kMaxMegabytesInMemory));
}

}  // namespace

absl::StatusOr<v1::Records> RecordsShelf::Add(const std::string& file_name,
                                              std::string bytes) const {
  if (file_name.size() > kMaxFileNameBytes || std::ranges::any_of(file_name, absl::ascii_iscntrl)) {
    return FieldError(
        "piece.name",
        fmt::format("must have at most {} bytes, and no control character", kMaxFileNameBytes));
  }
  v1::Records record;
  record.set_name(kPrefix + Fingerprint(Fingerprint(bytes, 64) + file_name, kDigitsInName));
  record.set_file_name(file_name.empty() ? "records" : file_name);
  record.set_size_bytes(bytes.size());
  *record.mutable_upload_time() = Now();
  const std::int64_t expires = record.upload_time().seconds() + kKeptSeconds;
  record.mutable_expire_time()->set_seconds(expires);
  const std::string saved = record.SerializeAsString();

  // Bytes that are there already are not written again.
  bool stored = false;
  FETTLE_RETURN_IF_ERROR(database_.Write([&](store::WriteTransaction& transaction) {
    stored = FindRow(transaction, record.name()).ok();
    transaction.Execute("UPDATE records SET record = $2, expires = $3 WHERE name = $1",
                        {record.name(), store::Blob{saved}, expires});
    FETTLE_ASSIGN_OR_RETURN(const Rows expired, transaction.Query(kSelect + " WHERE expires < $1",
                                                                  {expires - kKeptSeconds}));
    for (const Row& row : expired) DeleteRow(transaction, row);
    return absl::OkStatus();
  }));
  if (stored) return record;

  store::Draft content(database_, std::move(bytes));
  FETTLE_RETURN_IF_ERROR(content.Stage());
  const auto insert = [&](store::WriteTransaction& transaction) {
    if (FindRow(transaction, record.name()).ok()) return absl::OkStatus();
    if (!database_.durable())
      FETTLE_RETURN_IF_ERROR(CheckRoomInMemory(transaction, content.size()));
    FETTLE_RETURN_IF_ERROR(content.Attach(transaction));
    transaction.Execute("INSERT INTO records VALUES ($1, $2, $3, $4, $5)",
                        {record.name(), store::Blob{saved}, content.id(), content.size(), expires});
    return absl::OkStatus();
  };
  FETTLE_RETURN_IF_ERROR(database_.Write(insert));
  LogChange("stored " + record.name());
  return record;
}

absl::StatusOr<v1::Records> RecordsShelf::Find(const std::string& name, std::string* bytes) const {
  Row row;
  FETTLE_RETURN_IF_ERROR(database_.Read([&](store::ReadTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(row, FindRow(transaction, name));
    if (bytes == nullptr) return absl::OkStatus();
    FETTLE_ASSIGN_OR_RETURN(*bytes,
                            ReadContent(transaction, row[kContent].bytes, row[kSize].integer));
    return absl::OkStatus();
  }));
  return RecordOf<v1::Records>(row);
}

absl::Status RecordsShelf::List(const v1::ListRecordsRequest& request,
                                v1::ListRecordsResponse& page) const {
  return database_.Read([&](store::ReadTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(const Rows rows,
                            ReadPage(transaction, kSelect, kPrefix, request, page));
    for (const Row& row : rows) {
      FETTLE_ASSIGN_OR_RETURN(*page.add_records(), RecordOf<v1::Records>(row));
    }
    return absl::OkStatus();
  });
}

absl::Status RecordsShelf::Delete(const std::string& name) const {
  bool found = false;
  FETTLE_RETURN_IF_ERROR(database_.Write([&](store::WriteTransaction& transaction) {
    const absl::StatusOr<Row> row = FindRow(transaction, name);
    // If it has gone since, that may be the work of a commit whose reply was lost.
    if (!row.ok()) return found && absl::IsNotFound(row.status()) ? absl::OkStatus() : row.status();
    found = true;
    DeleteRow(transaction, *row);
    return absl::OkStatus();
  }));
  LogChange("deleted " + name);
  return absl::OkStatus();
}

absl::StatusOr<records::Table> RecordsShelf::ReadTable(const std::string& name,
                                                       const v1::ReadOptions& options,
                                                       std::function<absl::Status()> go_on) const {
  std::string bytes;
  FETTLE_ASSIGN_OR_RETURN(const v1::Records record, Find(name, &bytes));
  records::ReadOptions read = FromProto(options);
  read.go_on = std::move(go_on);
  return records::Table::Read(record.file_name(), std::move(bytes), read);
}

}  // namespace fettle::server
