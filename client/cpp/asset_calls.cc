// The SDK's methods for assets.

#include <thread>

#include "client/cpp/calls.h"

namespace fettle {
namespace {

using Assets = v1::AssetService::Stub;

}  // namespace

absl::StatusOr<v1::Asset> Client::CreateAsset(const v1::CreateAssetRequest& request) const {
  return Call(options_, stubs_->assets, &Assets::CreateAsset, request);
}

absl::StatusOr<v1::Asset> Client::GetAsset(const std::string& name) const {
  return GetAsset(Named<v1::GetAssetRequest>(name));
}

absl::StatusOr<v1::Asset> Client::GetAsset(const v1::GetAssetRequest& request) const {
  return Call(options_, stubs_->assets, &Assets::GetAsset, request);
}

absl::StatusOr<v1::ListAssetsResponse> Client::ListAssets(
    const v1::ListAssetsRequest& request) const {
  return ListAll<v1::ListAssetsResponse>(options_, request);
}

absl::Status Client::DeleteAsset(const std::string& name) const {
  return Delete(options_, stubs_->assets, &Assets::DeleteAsset,
                Named<v1::DeleteAssetRequest>(name));
}

absl::StatusOr<v1::Event> Client::LabelAsset(v1::LabelAssetRequest request) const {
  if (request.event_id().empty()) request.set_event_id("label-" + NewRequestId());
  return Call(options_, stubs_->assets, &Assets::LabelAsset, request);
}

absl::StatusOr<v1::MoveAssetsResponse> Client::MoveAssets(v1::MoveAssetsRequest request) const {
  if (request.event_id().empty()) request.set_event_id("move-" + NewRequestId());
  return ListAll<v1::MoveAssetsResponse>(Patient(options_), std::move(request));
}

absl::StatusOr<v1::Event> Client::RecordEvent(const v1::RecordEventRequest& request) const {
  return Call(options_, stubs_->assets, &Assets::RecordEvent, request);
}

absl::StatusOr<v1::BatchRecordEventsResponse> Client::BatchRecordEvents(
    const v1::BatchRecordEventsRequest& request) const {
  return Call(options_, stubs_->assets, &Assets::BatchRecordEvents, request);
}

absl::StatusOr<v1::Event> Client::GetEvent(const std::string& name) const {
  return Call(options_, stubs_->assets, &Assets::GetEvent, Named<v1::GetEventRequest>(name));
}

absl::StatusOr<v1::ListEventsResponse> Client::ListEvents(
    const v1::ListEventsRequest& request) const {
  return ListAll<v1::ListEventsResponse>(options_, request);
}

absl::Status Client::WatchAssets(v1::WatchAssetsRequest request,
                                 const AssetObserver& observer) const {
  using Clock = std::chrono::steady_clock;
  // Each stream ends at the deadline, and the next goes on from its last token.
  for (Clock::time_point patience_ends;; std::this_thread::sleep_for(options_.first_backoff)) {
    bool wanted = true;
    absl::Status status = Retry(options_, [&](grpc::ClientContext& context) {
      const auto stream = stubs_->assets.WatchAssets(&context, request);
      for (v1::WatchAssetsResponse news; wanted && stream->Read(&news);) {
        request.set_resume_token(news.resume_token());
        wanted = observer(news);
        patience_ends = Clock::now() + options_.deadline;
      }
      if (!wanted) context.TryCancel();
      const grpc::Status ending = stream->Finish();
      return wanted ? ending : grpc::Status::OK;
    });
    if (!wanted) return absl::OkStatus();
    const bool cut_off = absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
                         absl::IsCancelled(status);
    if (!cut_off || Clock::now() >= patience_ends) return status;
  }
}

}  // namespace fettle
