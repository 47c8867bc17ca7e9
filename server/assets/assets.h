// The assets that a store holds: the methods of `AssetService`, without gRPC.

#pragma once

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "fettle/v1/asset.pb.h"
#include "server/assets/advisers.h"

namespace fettle::store {
class Database;
}  // namespace fettle::store

namespace fettle::server {

// Thread-safe. It keeps nothing of any asset in memory, so any replica can serve any of them. Each
// method sets an empty reply, and takes its caller from `CurrentCaller`.
class Assets {
 public:
  Assets(store::Database& database, Registry& registry) : database_(database), cache_(registry) {}

  absl::Status Create(const v1::CreateAssetRequest& request, v1::Asset& reply);
  absl::Status Label(const v1::LabelAssetRequest& request, v1::Event& reply);
  absl::Status Delete(const v1::DeleteAssetRequest& request);
  absl::Status Record(const v1::RecordEventRequest& request, v1::Event& reply);
  absl::Status RecordBatch(const v1::BatchRecordEventsRequest& request,
                           v1::BatchRecordEventsResponse& reply);
  absl::Status Move(const v1::MoveAssetsRequest& request, v1::MoveAssetsResponse& reply);

  absl::Status Get(const v1::GetAssetRequest& request, v1::Asset& reply);
  absl::Status List(const v1::ListAssetsRequest& request, v1::ListAssetsResponse& reply);
  absl::Status GetEvent(const v1::GetEventRequest& request, v1::Event& reply);
  absl::Status ListEvents(const v1::ListEventsRequest& request, v1::ListEventsResponse& reply);

  // Runs until `send` gives false or `cancelled` gives true.
  absl::Status Watch(const v1::WatchAssetsRequest& request,
                     const std::function<bool(const v1::WatchAssetsResponse&)>& send,
                     const std::function<bool()>& cancelled);

 private:
  // A page ends early once it has this many bytes, or has replayed this many steps and reports.
  static constexpr std::size_t kFullPageBytes = 2'000'000;
  static constexpr std::int64_t kFullPageWork = 50'000;

  store::Database& database_;
  AdviserCache cache_;
};

}  // namespace fettle::server
