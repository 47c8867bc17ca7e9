// What the handlers share.

#pragma once

#include <fmt/format.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <atomic>
#include <new>
#include <string>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"

namespace fettle::server {

inline constexpr int kMaxBatchSize = 10'000;

// Runs a handler's body, and turns its `absl::Status` into gRPC's. gRPC itself answers UNKNOWN for
// any other exception.
template <typename Body>
grpc::Status Handle(Body body) {
  // A longer message, once escaped, could pass the 8 KiB that clients accept.
  constexpr std::size_t kMaxMessageBytes = 2'000;
  try {
    const absl::Status status = body();
    return {static_cast<grpc::StatusCode>(status.code()),
            std::string(status.message().substr(0, kMaxMessageBytes))};
  } catch (const std::bad_alloc&) {
    return {grpc::StatusCode::RESOURCE_EXHAUSTED, "the machine ran out of memory"};
  }
}

// Calls `answer(item, reply)` for each item of the request's field `field`.
template <typename Items, typename Replies, typename Answer>
absl::Status AnswerBatch(const grpc::ServerContext& context, std::string_view field,
                         const Items& items, Replies& replies, Answer answer) {
  constexpr int kItemsBetweenChecks = 256;
  if (items.size() > kMaxBatchSize) {
    return FieldError(field, fmt::format("past the limit of {} in a batch", kMaxBatchSize));
  }
  replies.Reserve(items.size());
  for (int i = 0; i < items.size(); ++i) {
    if ((i + 1) % kItemsBetweenChecks == 0 && context.IsCancelled()) return absl::CancelledError();
    const absl::Status status = answer(items[i], *replies.Add());
    if (!status.ok()) return WithinField(fmt::format("{}[{}]", field, i), status);
  }
  return absl::OkStatus();
}

// Bounds how many long calls of one kind run at once, so that they cannot take the threads or the
// memory that queries need. Thread-safe.
class CallLimit {
 public:
  CallLimit(std::string_view calls, int limit) : calls_(calls), limit_(limit) {}

  template <typename Body>
  grpc::Status Handle(Body body) {
    const absl::Cleanup leave = [this] { --active_; };
    if (++active_ > limit_) {
      return {grpc::StatusCode::RESOURCE_EXHAUSTED,
              fmt::format("at the limit of {} {} at once; try again later", limit_, calls_)};
    }
    return server::Handle(body);
  }

 private:
  std::string_view calls_;
  int limit_;
  std::atomic<int> active_ = 0;
};

}  // namespace fettle::server
