// The whole service: the registry, the jobs and the gRPC server around them.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/database.h"

namespace fettle::server {

struct DaemonOptions {
  std::string listen = "127.0.0.1:7457";     // HOST:PORT; port 0 takes any that is free.
  std::optional<int> connection;             // A connected socket to serve, in place of listening.
  std::string store = store::kInMemory;      // Or a folder, or a URL that may hold a password.
  int threads = 0;                           // 0: every core.
  bool jobs_yield = true;                    // Whether jobs give way to all other threads.
  std::optional<double> job_megabytes;       // Left out: half of the usable memory.
  std::optional<double> registry_megabytes;  // Left out: a quarter.
  int max_running_jobs = 8;
  int max_queued_jobs = 64;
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

  Daemon(const DaemonOptions& options, std::unique_ptr<store::Database> database);

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace fettle::server
