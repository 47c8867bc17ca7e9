// What the handlers share.

#pragma once

#include <fmt/format.h>
#include <grpcpp/support/status.h>

#include <atomic>
#include <new>
#include <string>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"

namespace fettle::server {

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
