// Plain HTTP for the tools that watch the daemon: /metrics, /livez and /readyz.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/access/address.h"

struct mg_connection;
struct mg_context;

namespace fettle::server {

class HttpEndpoint {
 public:
  // Both are called on the endpoint's own threads.
  struct Sources {
    std::function<std::string()> metrics;
    std::function<bool()> is_ready;
  };

  // Serves until it is destroyed.
  static absl::StatusOr<std::unique_ptr<HttpEndpoint>> Start(const Address& address,
                                                             Sources sources);
  ~HttpEndpoint();

  // With the port that it got.
  const Address& address() const { return address_; }

 private:
  HttpEndpoint(Address address, Sources sources)
      : address_(std::move(address)), sources_(std::move(sources)) {}

  static int Answer(mg_connection* connection);

  Address address_;
  const Sources sources_;
  mg_context* server_ = nullptr;
};

// OK if the endpoint at `address` says that its daemon is ready.
absl::Status AskIfReady(const Address& address);

}  // namespace fettle::server
