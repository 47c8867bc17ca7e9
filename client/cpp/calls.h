// What the SDK's methods share: stubs, retries and paging.

#pragma once

#include <functional>
#include <string>
#include <utility>

#include "fettle/client.h"
#include "fettle/v1/asset.grpc.pb.h"
#include "fettle/v1/job.grpc.pb.h"
#include "fettle/v1/model.grpc.pb.h"
#include "fettle/v1/policy.grpc.pb.h"

namespace fettle {

using internal::CallSettings;

struct Client::Stubs {
  explicit Stubs(const std::shared_ptr<grpc::ChannelInterface>& channel)
      : models(channel), policies(channel), jobs(channel), assets(channel) {}

  v1::ModelService::Stub models;
  v1::PolicyService::Stub policies;
  v1::JobService::Stub jobs;
  v1::AssetService::Stub assets;
};

// Makes attempts until one gives anything but UNAVAILABLE, or the attempts or the time run out.
absl::Status Retry(const CallSettings& options,
                   const std::function<grpc::Status(grpc::ClientContext&)>& attempt);

std::string NewRequestId();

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

template <typename Stub, typename Request, typename Page>
absl::StatusOr<Page> ListAll(const CallSettings& options, Stub& stub,
                             Method<Stub, Request, Page> method, Request request = {}) {
  constexpr int kPageSize = 1'000;
  request.set_page_size(kPageSize);
  Page all;
  do {
    absl::StatusOr<Page> page = Call(options, stub, method, request);
    if (!page.ok()) return page;
    request.set_page_token(page->next_page_token());
    page->clear_next_page_token();
    all.MergeFrom(*page);
  } while (!request.page_token().empty());
  return all;
}

template <typename Request>
Request Named(const std::string& name) {
  Request request;
  request.set_name(name);
  return request;
}

}  // namespace fettle
