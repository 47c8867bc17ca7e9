// Hands announcements to their listeners.

#pragma once

#include <list>
#include <mutex>
#include <string>
#include <utility>

#include "server/store/database.h"

namespace fettle::store {

// Thread-safe. An announcement is "ORIGIN TOPIC MESSAGE", so that a replica knows its own.
class Topics {
 public:
  Subscription Listen(std::string topic, Listener listener);

  std::string Compose(std::string_view topic, std::string_view message) const;

  void Deliver(std::string_view announcement);

  // Delivers it unless it is this replica's own. Null tells every listener of a gap.
  void Receive(const char* announcement);

 private:
  const std::string origin_ = NewId() + " ";
  std::mutex mutex_;
  std::list<std::pair<std::string, Listener>> listeners_;
};

}  // namespace fettle::store
