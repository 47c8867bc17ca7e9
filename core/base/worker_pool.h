// The cores and the memory that all jobs share.
//
// The pool has a fixed number of seats, and a thread computes only while it holds one. Seats are
// handed out first come, first served, and are given up every few milliseconds while someone waits,
// so jobs advance side by side. Jobs reach the pool through a `Budget`.

#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>

namespace fettle {

inline constexpr std::size_t kUnlimitedBytes = std::numeric_limits<std::size_t>::max();

// Thread-safe. Must outlive every job that uses it.
class WorkerPool {
 public:
  struct Options {
    int threads = 0;  // 0: every core that the process may use.
    std::size_t memory_bytes = kUnlimitedBytes;
    // Runs once on each thread, a job's own included, before it first computes.
    std::function<void()> prepare_thread;
  };

  explicit WorkerPool(Options options);
  ~WorkerPool();

  // The pool of jobs that name none: every core, and no limit on memory.
  static WorkerPool& Default();

  int threads() const { return options_.threads; }

 private:
  friend class Budget;
  struct Waiter;
  struct Helpers;

  void TakeSeat();
  void LeaveSeat();
  bool contended() const { return waiting_.load(std::memory_order_relaxed) > 0; }
  // Changes one job's share of the memory, unless that would overdraw the pool.
  bool ResizeShare(std::size_t from, std::size_t to);

  Options options_;
  std::unique_ptr<Helpers> helpers_;
  std::mutex mutex_;
  int free_seats_;
  std::deque<Waiter*> waiters_;
  std::atomic<int> waiting_ = 0;
  std::size_t held_bytes_ = 0;
};

}  // namespace fettle
