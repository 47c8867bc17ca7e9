// What the SDK's methods share: stubs, retries, paging and streams.

#pragma once

#include <functional>
#include <string>
#include <utility>

#include "fettle/client.h"
#include "fettle/v1/asset.grpc.pb.h"
#include "fettle/v1/forecast.grpc.pb.h"
#include "fettle/v1/job.grpc.pb.h"
#include "fettle/v1/model.grpc.pb.h"
#include "fettle/v1/plan.grpc.pb.h"
#include "fettle/v1/policy.grpc.pb.h"
#include "fettle/v1/records_service.grpc.pb.h"

namespace fettle {

using internal::CallSettings;

struct Client::Stubs {
  explicit Stubs(const std::shared_ptr<grpc::ChannelInterface>& channel)
      : models(channel),
        policies(channel),
        jobs(channel),
        assets(channel),
        records(channel),
        forecasts(channel),
        plans(channel) {}

  v1::ModelService::Stub models;
  v1::PolicyService::Stub policies;
  v1::JobService::Stub jobs;
  v1::AssetService::Stub assets;
  v1::RecordsService::Stub records;
  v1::ForecastService::Stub forecasts;
  v1::PlanService::Stub plans;
};

// Makes attempts until one gives anything but UNAVAILABLE, or the attempts or the time run out.
absl::Status Retry(const CallSettings& options,
                   const std::function<grpc::Status(grpc::ClientContext&)>& attempt);

std::string NewRequestId();

// For a call that carries a file, or in which the daemon has much to do.
inline CallSettings Patient(CallSettings options) {
  options.deadline = options.model_deadline;
  return options;
}

template <typename Stub, typename Request, typename Reply>
using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Reply*);

template <typename Stub, typename Request, typename Reply>
absl::StatusOr<Reply> Call(const CallSettings& options, Stub& stub,
                           Method<Stub, Request, Reply> method, const Request& request) {
  Reply reply;
  absl::Status status = Retry(options, [&](grpc::ClientContext& context) {
    return (stub.*method)(&context, request, &reply);
  });
  if (!status.ok()) return status;
  return reply;
}

template <typename Stub, typename Request>
absl::Status Delete(const CallSettings& options, Stub& stub,
                    Method<Stub, Request, google::protobuf::Empty> method, const Request& request) {
  bool repeated = false;
  return Retry(options, [&](grpc::ClientContext& context) {
    google::protobuf::Empty reply;
    const grpc::Status status = (stub.*method)(&context, request, &reply);
    // The attempt whose reply was lost may have done it.
    const bool done = std::exchange(repeated, true) && status.error_code() == grpc::NOT_FOUND;
    return done ? grpc::Status::OK : status;
  });
}

// Merges all the pages that answer `request`, whose type tells the method.
absl::Status JoinPages(const CallSettings& options, google::protobuf::Message& request,
                       google::protobuf::Message& all);

template <typename Page, typename Request>
absl::StatusOr<Page> ListAll(const CallSettings& options, Request request) {
  Page all;
  if (absl::Status status = JoinPages(options, request, all); !status.ok()) return status;
  all.clear_next_page_token();
  return all;
}

inline constexpr std::size_t kUploadPieceBytes = 1 << 20;

// What `message` holds goes with the first piece. False if the daemon has already answered.
template <typename Request>
bool SendPieces(const v1::File& file, Request& message, grpc::ClientWriter<Request>& stream) {
  std::size_t sent = 0;
  do {
    message.mutable_piece()->set_name(file.name());
    message.mutable_piece()->set_content(file.content().substr(sent, kUploadPieceBytes));
    if (!stream.Write(message)) return false;
    message.Clear();
    sent += kUploadPieceBytes;
  } while (sent < file.content().size());
  return true;
}

// Joins the pieces of the stream that `open` gives.
template <typename Open>
absl::StatusOr<v1::ExportModelResponse> Download(const CallSettings& options, const Open& open) {
  v1::ExportModelResponse whole;
  absl::Status status = Retry(Patient(options), [&](grpc::ClientContext& context) {
    whole.Clear();
    auto& files = *whole.mutable_files()->mutable_files();
    const auto stream = open(context);
    for (v1::ExportPiece message; stream->Read(&message);) {
      whole.mutable_warnings()->MergeFrom(message.warnings());
      const v1::File& piece = message.piece();
      if (files.empty() || files.rbegin()->name() != piece.name())
        files.Add()->set_name(piece.name());
      files.rbegin()->mutable_content()->append(piece.content());
    }
    return stream->Finish();
  });
  if (!status.ok()) return status;
  return whole;
}

template <typename Part>
absl::StatusOr<Part> PartOf(absl::StatusOr<v1::TaskResult> result,
                            Part* (v1::TaskResult::*part)()) {
  if (!result.ok()) return result.status();
  return std::move(*((*result).*part)());
}

template <typename Request>
Request Named(const std::string& name) {
  Request request;
  request.set_name(name);
  return request;
}

}  // namespace fettle
