#include "core/base/budget.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <utility>

namespace fettle {
namespace {

// Long enough that handing over a seat costs under 1%, short enough that nobody waits noticeably.
constexpr auto kTurn = std::chrono::milliseconds(2);

thread_local std::chrono::steady_clock::time_point turn_start;

}  // namespace

struct Budget::Arena {
  // Asking for more than another pool of the process allows would only print a warning.
  explicit Arena(int threads)
      : arena(std::min<int>(threads, tbb::global_control::active_value(
                                         tbb::global_control::max_allowed_parallelism))) {}
  tbb::task_arena arena;
};

Budget::Budget(const Limits& limits, std::stop_token stop)
    : limits_(limits),
      stop_(std::move(stop)),
      pool_(limits.pool != nullptr ? *limits.pool : WorkerPool::Default()),
      start_(Clock::now()),
      deadline_seconds_(limits.seconds) {
  if (limits_.threads <= 0 || limits_.threads > pool_.threads()) limits_.threads = pool_.threads();
  pool_.TakeSeat();
  turn_start = Clock::now();
}

Budget::~Budget() {
  pool_.ResizeShare(accounts_[0] + accounts_[1], 0);
  pool_.LeaveSeat();
}

bool Budget::Spent() {
  if (reason()) return true;
  const Clock::time_point now = Clock::now();
  if (stop_.stop_requested()) {
    reason_ = StopReason::kCancelled;
  } else if (std::chrono::duration<double>(now - start_).count() >= deadline_seconds_) {
    reason_ = StopReason::kTimeLimit;
  } else if (pool_.contended() && now - turn_start > kTurn) {
    pool_.LeaveSeat();
    pool_.TakeSeat();
    turn_start = Clock::now();
  }
  return reason().has_value();
}

std::optional<StopReason> Budget::reason() const {
  const StopReason reason = reason_.load(std::memory_order_relaxed);
  return reason == StopReason::kConverged ? std::nullopt : std::optional(reason);
}

bool Budget::Hold(std::size_t bytes, int account) {
  const std::scoped_lock lock(accounts_mutex_);
  if (bytes <= limits_.memory_bytes - accounts_[1 - account] &&
      pool_.ResizeShare(accounts_[account], bytes)) {
    accounts_[account] = bytes;
    return true;
  }
  if (!reason()) reason_ = StopReason::kMemoryLimit;
  return false;
}

void Budget::StopWithin(double seconds) {
  deadline_seconds_ = std::min(limits_.seconds, elapsed_seconds() + seconds);
}

void Budget::ReleaseReserve() {
  deadline_seconds_ = limits_.seconds;
  reason_ = StopReason::kConverged;
}

void Budget::ParallelFor(int count, const std::function<void(int)>& task) {
  const int lanes = std::min(count, limits_.threads);
  if (lanes <= 1) {
    for (int index = 0; index < count; ++index) task(index);
    return;
  }
  if (!arena_) arena_ = std::make_unique<Arena>(limits_.threads);

  // A seat held while waiting for the other lanes could be the one that they need. The guards keep
  // the count of seats right if a task throws.
  const auto take = [](WorkerPool* pool) { pool->TakeSeat(); };
  const auto leave = [](WorkerPool* pool) { pool->LeaveSeat(); };
  pool_.LeaveSeat();
  const std::unique_ptr<WorkerPool, decltype(take)> return_to_seat(&pool_, take);
  std::atomic<int> next = 0;
  const auto run_lane = [&](int /*lane*/) {
    if (next >= count) return;
    pool_.TakeSeat();
    const std::unique_ptr<WorkerPool, decltype(leave)> seat(&pool_, leave);
    turn_start = Clock::now();
    for (int index = next++; index < count; index = next++) task(index);
  };
  arena_->arena.execute([&] { tbb::parallel_for(0, lanes, run_lane, tbb::simple_partitioner()); });
}

double Budget::elapsed_seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

}  // namespace fettle
