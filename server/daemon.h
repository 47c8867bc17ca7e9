// The whole service: the registry, the jobs and the gRPC server around them.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/access/credentials.h"
#include "server/machine.h"
#include "server/store/database.h"

namespace fettle::server {

struct DaemonOptions {
  std::string listen = "127.0.0.1:7457";  // HOST:PORT; port 0 takes any that is free.
  std::optional<int> connection;          // A connected socket to serve, in place of listening.
  std::string store = store::kInMemory;   // Or a folder, or a URL that may hold a password.
  int threads = 0;                        // 0: every core.
  Priority job_priority = Priority::kLow;
  std::optional<double> job_megabytes;       // Left out: half of the usable memory.
  std::optional<double> registry_megabytes;  // Left out: a quarter.
  int max_running_jobs = 8;
  int max_queued_jobs = 64;
  int max_calls = 512;
  AccessOptions access;
  std::string metrics_listen;  // HOST:PORT for metrics and probes over HTTP. Empty: none.
};

class Daemon {
 public:
  // Serves until it is destroyed.
  static absl::StatusOr<std::unique_ptr<Daemon>> Start(const DaemonOptions& options);

  // Cancels the jobs, and gives calls in progress a moment to finish.
  ~Daemon();

  // HOST:PORT, with the port that it got. Empty if it does not listen.
  const std::string& address() const { return address_; }

 private:
  struct Parts;
  struct Front;

  Daemon(const DaemonOptions& options, std::unique_ptr<store::Database> database);

  absl::Status Serve(const DaemonOptions& options, Address address);
  absl::Status ServeMetrics(const std::string& listen);
  void Greet(const AccessOptions& access, const Address& address) const;

  std::unique_ptr<Parts> parts_;
  std::unique_ptr<Front> front_;
  std::string address_;
};

}  // namespace fettle::server
