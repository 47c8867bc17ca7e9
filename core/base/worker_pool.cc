#include "core/base/worker_pool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <condition_variable>
#include <utility>

namespace fettle {

struct WorkerPool::Waiter {
  std::condition_variable wake;
  bool seated = false;
};

// TBB supplies the threads that help a job's own. The seats bound how many compute, so its limit
// need only be high enough.
struct WorkerPool::Helpers {
  explicit Helpers(int threads)
      : limit(tbb::global_control::max_allowed_parallelism,
              std::max(threads, tbb::info::default_concurrency())) {}
  tbb::global_control limit;
};

WorkerPool::WorkerPool(Options options) : options_(std::move(options)) {
  if (options_.threads <= 0) options_.threads = tbb::info::default_concurrency();
  helpers_ = std::make_unique<Helpers>(options_.threads);
  free_seats_ = options_.threads;
}

WorkerPool::~WorkerPool() = default;

WorkerPool& WorkerPool::Default() {
  static WorkerPool pool({});
  return pool;
}

void WorkerPool::TakeSeat() {
  thread_local const WorkerPool* prepared_for = nullptr;
  if (std::exchange(prepared_for, this) != this && options_.prepare_thread) {
    options_.prepare_thread();
  }
  std::unique_lock lock(mutex_);
  if (free_seats_ > 0) {
    --free_seats_;
    return;
  }
  Waiter waiter;
  waiters_.push_back(&waiter);
  ++waiting_;
  waiter.wake.wait(lock, [&] { return waiter.seated; });
}

void WorkerPool::LeaveSeat() {
  const std::scoped_lock lock(mutex_);
  if (waiters_.empty()) {
    ++free_seats_;
    return;
  }
  waiters_.front()->seated = true;
  waiters_.front()->wake.notify_one();
  waiters_.pop_front();
  --waiting_;
}

bool WorkerPool::ResizeShare(std::size_t from, std::size_t to) {
  const std::scoped_lock lock(mutex_);
  if (to > from && to - from > options_.memory_bytes - held_bytes_) return false;
  held_bytes_ = held_bytes_ - from + to;
  return true;
}

}  // namespace fettle
