// Whether the daemon should be sent calls, which is whether its store answers.

#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <utility>

#include "absl/status/status.h"

namespace fettle::server {

class Readiness {
 public:
  using Clock = std::chrono::steady_clock;

  // It starts ready, as the store has just been opened. `announce` is told of each change.
  explicit Readiness(std::function<void(bool)> announce) : announce_(std::move(announce)) {}

  // Takes the outcome of a check of the store. Thread-safe.
  void Report(const absl::Status& check);
  // Counts a check that has hung as one that failed. Thread-safe.
  void NoticeSilence(Clock::time_point now = Clock::now());
  // For good, as the daemon stops.
  void Close() { closed_ = true; }

  bool is_ready() const { return ready_ && !closed_; }

 private:
  void Become(const absl::Status& state);

  const std::function<void(bool)> announce_;
  std::mutex mutex_;
  Clock::time_point last_report_ = Clock::now();
  std::atomic<bool> ready_ = true;
  std::atomic<bool> closed_ = false;
};

}  // namespace fettle::server
