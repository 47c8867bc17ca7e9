// Calls by path and in bytes, with any credentials: what the SDK would not or cannot send.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "tests/support/process.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace fettle::testing {

class RawClient {
 public:
  // The texts themselves. Without `trusted`, there is no TLS.
  struct Options {
    std::string trusted;
    std::string token;
    std::string certificate;
    std::string key;
  };

  // Each has a connection of its own.
  RawClient(const std::string& address, Options options);

  // One message out and one back.
  absl::StatusOr<std::string> Call(const std::string& path, const std::string& request = "") const;
  absl::Status ListModels() const { return Call("/fettle.v1.ModelService/ListModels").status(); }

  // Keeps an upload open, with nothing sent, while `meanwhile` runs. Then gives its outcome.
  absl::Status HoldUpload(const std::function<void()>& meanwhile) const;

 private:
  Options options_;
  std::shared_ptr<grpc::Channel> channel_;
};

// What a shell command prints. Throws if it fails.
std::string Shell(const std::string& command);

// The HTTP side of a daemon that was started with `--metrics-listen 127.0.0.1:0`.
class Monitor {
 public:
  explicit Monitor(Process& daemon);

  const std::string& address() const { return address_; }
  // The body, and then the status code.
  std::string Get(const std::string& path) const;
  // Waits for a line of the metrics.
  void Await(const std::string& line) const;

 private:
  std::string address_;
};

}  // namespace fettle::testing
