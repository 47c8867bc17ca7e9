// Ctrl-C as a request to stop, instead of the end of the program.

#pragma once

#include <csignal>
#include <stop_token>
#include <thread>

namespace fettle::cli {

// While it lives, a first SIGINT or SIGTERM stops its token, on a thread of its own. A second ends
// the program as usual. Only one may live at a time.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();

  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  std::stop_token token() const { return interrupted_.get_token(); }

 private:
  std::stop_source interrupted_;
  std::jthread listener_;
};

}  // namespace fettle::cli
