#include "client/cli/interrupt.h"

#include <semaphore.h>

namespace fettle::cli {
namespace {

// Posting to one is among the few things that a signal handler may do.
sem_t wake;

void HandleBy(void (*handler)(int)) {
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
}

}  // namespace

InterruptGuard::InterruptGuard() {
  sem_init(&wake, 0, 0);
  HandleBy([](int /*signal*/) { sem_post(&wake); });
  listener_ = std::jthread([this](std::stop_token leaving) {
    while (sem_wait(&wake) != 0) {
    }
    HandleBy(SIG_DFL);
    if (!leaving.stop_requested()) interrupted_.request_stop();
  });
}

InterruptGuard::~InterruptGuard() {
  listener_.request_stop();
  sem_post(&wake);
}

}  // namespace fettle::cli
