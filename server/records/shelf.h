// The tables that users have uploaded, by name: the methods of `RecordsService`, without gRPC.

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "fettle/v1/records.pb.h"
#include "server/formats/records/table.h"

namespace fettle::store {
class Database;
}  // namespace fettle::store

namespace fettle::v1 {
class ListRecordsRequest;
class ListRecordsResponse;
}  // namespace fettle::v1

namespace fettle::server {

// Thread-safe. It keeps nothing in memory, so it can be made wherever one is needed.
class RecordsShelf {
 public:
  explicit RecordsShelf(store::Database& database) : database_(database) {}

  // Also deletes those that have expired.
  absl::StatusOr<v1::Records> Add(const std::string& file_name, std::string bytes) const;
  // Also gives the bytes, if there is a place for them.
  absl::StatusOr<v1::Records> Find(const std::string& name, std::string* bytes = nullptr) const;
  absl::Status List(const v1::ListRecordsRequest& request, v1::ListRecordsResponse& page) const;
  absl::Status Delete(const std::string& name) const;

  // `go_on` is that of `records::ReadOptions`, and the table keeps it.
  absl::StatusOr<records::Table> ReadTable(const std::string& name, const v1::ReadOptions& options,
                                           std::function<absl::Status()> go_on) const;

 private:
  store::Database& database_;
};

}  // namespace fettle::server
