#include "server/assets/asset_service.h"

#include "fettle/v1/asset.grpc.pb.h"
#include "server/assets/assets.h"
#include "server/rpc/handler.h"

namespace fettle::server {
namespace {

using grpc::ServerContext;

// Bounds the memory of the replies and rows that batches hold until they are committed.
constexpr std::size_t kMaxEventsInBatches = 100'000;

class AssetService final : public v1::AssetService::Service {
 public:
  AssetService(store::Database& database, Registry& registry) : assets_(database, registry) {}

  grpc::Status CreateAsset(ServerContext* /*context*/, const v1::CreateAssetRequest* request,
                           v1::Asset* reply) override {
    return Handle([&] { return assets_.Create(*request, *reply); });
  }

  grpc::Status GetAsset(ServerContext* /*context*/, const v1::GetAssetRequest* request,
                        v1::Asset* reply) override {
    return Handle([&] { return assets_.Get(*request, *reply); });
  }

  grpc::Status ListAssets(ServerContext* /*context*/, const v1::ListAssetsRequest* request,
                          v1::ListAssetsResponse* reply) override {
    return Handle([&] { return assets_.List(*request, *reply); });
  }

  grpc::Status LabelAsset(ServerContext* /*context*/, const v1::LabelAssetRequest* request,
                          v1::Event* reply) override {
    return Handle([&] { return assets_.Label(*request, *reply); });
  }

  grpc::Status RecordEvent(ServerContext* /*context*/, const v1::RecordEventRequest* request,
                           v1::Event* reply) override {
    return Handle([&] { return assets_.Record(*request, *reply); });
  }

  grpc::Status GetEvent(ServerContext* /*context*/, const v1::GetEventRequest* request,
                        v1::Event* reply) override {
    return Handle([&] { return assets_.GetEvent(*request, *reply); });
  }

  grpc::Status ListEvents(ServerContext* /*context*/, const v1::ListEventsRequest* request,
                          v1::ListEventsResponse* reply) override {
    return Handle([&] { return assets_.ListEvents(*request, *reply); });
  }

  grpc::Status MoveAssets(ServerContext* /*context*/, const v1::MoveAssetsRequest* request,
                          v1::MoveAssetsResponse* reply) override {
    return Handle([&] { return assets_.Move(*request, *reply); });
  }

  grpc::Status DeleteAsset(ServerContext* /*context*/, const v1::DeleteAssetRequest* request,
                           google::protobuf::Empty* /*reply*/) override {
    return Handle([&] { return assets_.Delete(*request); });
  }

  grpc::Status BatchRecordEvents(ServerContext* /*context*/,
                                 const v1::BatchRecordEventsRequest* request,
                                 v1::BatchRecordEventsResponse* reply) override {
    const auto share = std::min<std::size_t>(request->requests_size(), kMaxEventsInBatches);
    return Handle([&] {
      return batched_.Using(share, [&] { return assets_.RecordBatch(*request, *reply); });
    });
  }

  grpc::Status WatchAssets(ServerContext* context, const v1::WatchAssetsRequest* request,
                           grpc::ServerWriter<v1::WatchAssetsResponse>* stream) override {
    return Handle([&] {
      return assets_.Watch(
          *request, [&](const v1::WatchAssetsResponse& news) { return stream->Write(news); },
          [&] { return context->IsCancelled(); });
    });
  }

 private:
  Assets assets_;
  Allowance batched_{
      kMaxEventsInBatches,
      fmt::format("at the limit of {} events in batches at once", kMaxEventsInBatches)};
};

}  // namespace

std::unique_ptr<grpc::Service> NewAssetService(store::Database& database, Registry& registry) {
  return std::make_unique<AssetService>(database, registry);
}

}  // namespace fettle::server
