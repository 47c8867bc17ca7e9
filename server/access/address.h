// Where the daemon listens.

#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace fettle::server {

struct Address {
  static absl::StatusOr<Address> Parse(const std::string& text);

  // Only of 127.x.x.x and [::1]: a name could stand for anything.
  bool IsLoopback() const;
  std::string ToString() const { return host + ":" + std::to_string(port); }
  absl::Status CannotListen() const;

  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;
};

}  // namespace fettle::server
