#include "server/access/address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "absl/strings/numbers.h"

namespace fettle::server {

// gRPC would take a port of 70000 for 4464, a missing one for 443, and `unix:PATH` for leave to
// replace that file.
absl::StatusOr<Address> Address::Parse(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  int port = -1;
  if (colon == std::string::npos || colon == 0 || text.starts_with("unix:") ||
      text.starts_with("unix-abstract:") || !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port < 0 || port > 65'535) {
    return absl::InvalidArgumentError(fmt::format("expected HOST:PORT, not '{}'", text));
  }
  // This name has two addresses, and gRPC is content with one, so a port in use would go unseen.
  const std::string host = text.substr(0, colon);
  return Address{host == "localhost" ? "127.0.0.1" : host, port};
}

bool Address::IsLoopback() const {
  in_addr parsed{};
  return host == "[::1]" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &parsed) == 1);
}

absl::Status Address::CannotListen() const {
  return absl::UnavailableError(fmt::format(
      "cannot listen on {}: the port is in use, or the address is not this machine's", ToString()));
}

}  // namespace fettle::server
