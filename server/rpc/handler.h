// What the handlers share.

#pragma once

#include <fmt/format.h>
#include <grpcpp/support/status.h>

#include <atomic>
#include <exception>
#include <new>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "server/rpc/status_text.h"

namespace fettle::server {

// The code that `Handle` last gave on this thread, which gRPC does not tell the gate.
inline thread_local absl::StatusCode handled_code = absl::StatusCode::kOk;

// Runs a handler's body, and turns its `absl::Status`, or its exception, into gRPC's.
template <typename Body>
grpc::Status Handle(const Body& body) {
  absl::Status status;
  try {
    status = body();
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("the machine ran out of memory");
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  handled_code = status.code();
  return {static_cast<grpc::StatusCode>(status.code()), TextOf(status)};
}

// Something that the calls in progress share, so that long ones cannot take the threads or the
// memory that queries need. Thread-safe.
class Allowance {
 public:
  Allowance(std::size_t total, std::string refusal) : total_(total), refusal_(std::move(refusal)) {}

  // Runs `body` while holding `share`, or gives RESOURCE_EXHAUSTED.
  template <typename Body>
  absl::Status Using(std::size_t share, const Body& body) {
    const absl::Cleanup give_back = [&] { used_ -= share; };
    if ((used_ += share) > total_) return absl::ResourceExhaustedError(refusal_);
    return body();
  }

  std::size_t used() const { return used_; }

 private:
  const std::size_t total_;
  const std::string refusal_;
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace fettle::server
