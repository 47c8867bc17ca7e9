#include "server/store/pool.h"

#include <algorithm>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"

namespace fettle::store {

absl::Status Pool::Transact(Role kind, absl::FunctionRef<absl::Status(Connection&)> body) {
  std::unique_ptr<Connection> connection;
  {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return free_ > 0; });
    --free_;
    if (!idle_.empty()) {
      connection = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  const absl::Cleanup give_back = [&] {
    const std::scoped_lock lock(mutex_);
    if (connection && connection->idle()) idle_.push_back(std::move(connection));
    ++free_;
    freed_.notify_one();
  };
  if (!connection) {
    FETTLE_ASSIGN_OR_RETURN(connection, backend_.Connect(role_));
  }
  kind == Role::kWriter ? connection->BeginWrite() : connection->BeginRead();
  try {
    return connection->End(body(*connection));
  } catch (...) {
    connection->End(absl::CancelledError()).IgnoreError();
    throw;
  }
}

absl::Status RetryUntil(Clock::time_point deadline, absl::FunctionRef<absl::Status()> attempt) {
  constexpr std::chrono::milliseconds kLongestPause(200);
  for (std::chrono::milliseconds pause(1);; pause = std::min(2 * pause, kLongestPause)) {
    absl::Status status = attempt();
    if (!absl::IsUnavailable(status) || Clock::now() + pause > deadline) return status;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace fettle::store
