#include "server/monitoring/readiness.h"

#include <string>

#include "server/log.h"

namespace fettle::server {
namespace {

constexpr auto kLongestSilence = std::chrono::seconds(10);

}  // namespace

void Readiness::Report(const absl::Status& check) {
  const std::lock_guard lock(mutex_);
  last_report_ = Clock::now();
  Become(check);
}

void Readiness::NoticeSilence(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (now - last_report_ > kLongestSilence) {
    Become(absl::UnavailableError("the store does not answer"));
  }
}

void Readiness::Become(const absl::Status& state) {
  if (ready_.exchange(state.ok()) == state.ok()) return;
  announce_(state.ok());
  if (state.ok()) {
    Log(LogLevel::kInfo, "ready again");
  } else {
    Log(LogLevel::kError, "not ready: " + std::string(state.message()));
  }
}

}  // namespace fettle::server
