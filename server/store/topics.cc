#include "server/store/topics.h"

#include <fmt/format.h>

#include "absl/strings/str_split.h"

namespace fettle::store {

Subscription Topics::Listen(std::string topic, Listener listener) {
  std::unique_lock lock(mutex_);
  const auto entry = listeners_.emplace(listeners_.end(), std::move(topic), std::move(listener));
  lock.unlock();
  return {&*entry, [this, entry](void* /*entry*/) {
            const std::scoped_lock erasing(mutex_);
            listeners_.erase(entry);
          }};
}

std::string Topics::Compose(std::string_view topic, std::string_view message) const {
  return fmt::format("{}{} {}", origin_, topic, message);
}

void Topics::Deliver(std::string_view announcement) {
  const std::vector<std::string> parts =
      absl::StrSplit(std::string(announcement), absl::MaxSplits(' ', 2));
  if (parts.size() != 3) return;  // Another program's, on the same channel.
  const std::scoped_lock lock(mutex_);
  for (const auto& [topic, listener] : listeners_) {
    if (topic == parts[1]) listener(parts[2]);
  }
}

void Topics::Receive(const char* announcement) {
  if (announcement == nullptr) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [topic, listener] : listeners_) listener(std::nullopt);
  } else if (!std::string_view(announcement).starts_with(origin_)) {
    Deliver(announcement);
  }
}

}  // namespace fettle::store
