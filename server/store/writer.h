// Group commit: the writes that wait together share one transaction, and so one sync of the disk.

#pragma once

#include <condition_variable>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "server/store/database.h"
#include "server/store/pool.h"
#include "server/store/topics.h"

namespace fettle::store {

// Thread-safe.
class Writer {
 public:
  Writer(Pool& pool, Topics& topics, const DatabaseOptions& options);
  ~Writer();

  absl::Status Write(WriteBody body);

  Statistics statistics() const;

 private:
  struct Request;
  using Group = std::span<Request* const>;

  void Run();
  // Answers every request.
  void Settle(Group group);
  absl::Status Attempt(Group group);

  Pool& pool_;
  Topics& topics_;
  const std::size_t max_queued_;
  const Clock::duration patience_;

  // Only the thread uses these.
  Clock::duration last_sync_{};
  bool in_doubt_ = false;

  mutable std::mutex mutex_;
  std::condition_variable enough_queued_;
  std::vector<Request*> queue_;
  std::size_t enough_ = 1;
  bool closed_ = false;
  Statistics statistics_;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace fettle::store
