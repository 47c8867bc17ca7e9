// What one job may spend: time, memory and threads of the worker pool.

#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "core/base/worker_pool.h"

namespace fettle {

enum class StopReason {
  kConverged,
  kTimeLimit,
  kMemoryLimit,
  kResolutionLimit,  // The method cannot be made any finer.
  kCancelled,
};

struct Limits {
  double seconds = std::numeric_limits<double>::infinity();
  std::size_t memory_bytes = kUnlimitedBytes;
  int threads = 0;             // 0: as many as the pool has.
  WorkerPool* pool = nullptr;  // Null: `WorkerPool::Default()`.
};

// Holds a seat of the pool for the thread that made it, until it is destroyed. `Spent`, `Hold`
// and `ParallelFor` may be called from that thread and from the tasks of `ParallelFor`; the rest
// only from that thread.
class Budget {
 public:
  Budget(const Limits& limits, std::stop_token stop);
  ~Budget();

  // Whether the work must stop. Call it at least every millisecond: it also lets other jobs have
  // their turn. Takes about 30 ns.
  bool Spent();

  // Why `Spent` became true.
  std::optional<StopReason> reason() const;

  // Declares the job's whole footprint, before it is allocated. If that does not fit, the old one
  // stands and the budget is spent. Work that runs side by side declares its parts in separate
  // accounts, 0 and 1.
  bool Hold(std::size_t bytes, int account = 0);

  // The footprint that the job's own limit allows.
  std::size_t memory_bytes() const { return limits_.memory_bytes; }

  // Keeps back all of the time limit but the next `seconds`, until `ReleaseReserve`.
  void StopWithin(double seconds);

  // Frees the time kept back, and forgets a refused `Hold`, for a last piece of work.
  void ReleaseReserve();

  // Runs `task(0)` to `task(count - 1)` on the pool, in any order, and waits. A task may call it
  // again.
  void ParallelFor(int count, const std::function<void(int)>& task);

  double elapsed_seconds() const;
  double seconds_left() const { return deadline_seconds_ - elapsed_seconds(); }

 private:
  using Clock = std::chrono::steady_clock;
  struct Arena;

  Limits limits_;
  std::stop_token stop_;
  WorkerPool& pool_;
  std::unique_ptr<Arena> arena_;
  Clock::time_point start_;
  double deadline_seconds_;
  std::mutex accounts_mutex_;
  std::array<std::size_t, 2> accounts_{};
  std::atomic<StopReason> reason_ = StopReason::kConverged;  // Stands for "not spent".
};

}  // namespace fettle
