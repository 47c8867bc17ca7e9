// Connections that are made when they are needed, and lent for one transaction at a time.

#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/store/connection.h"

namespace fettle::store {

using Clock = std::chrono::steady_clock;

// Thread-safe.
class Pool {
 public:
  Pool(Backend& backend, Role role, int size) : backend_(backend), role_(role), free_(size) {}

  // Runs `body` in a transaction of that `kind`, once a connection is free.
  absl::Status Transact(Role kind, absl::FunctionRef<absl::Status(Connection&)> body);

 private:
  Backend& backend_;
  const Role role_;
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

// Tries again, after ever longer pauses, while the answer is UNAVAILABLE and there is time.
absl::Status RetryUntil(Clock::time_point deadline, absl::FunctionRef<absl::Status()> attempt);

}  // namespace fettle::store
