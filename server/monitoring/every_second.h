// Work that is repeated in the background.

#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace fettle::server {

// A thread that calls `work` after each second's pause, until it is destroyed.
inline std::jthread EverySecond(std::function<void()> work) {
  return std::jthread([work = std::move(work)](std::stop_token stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any pause;
    const auto stopped = [&] { return stop.stop_requested(); };
    while (!pause.wait_for(lock, stop, std::chrono::seconds(1), stopped)) work();
  });
}

}  // namespace fettle::server
