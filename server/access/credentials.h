// The certificate and the callers that are in force, which follow their files.

#pragma once

#include <ctime>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/access/address.h"
#include "server/access/caller_list.h"
#include "server/access/certificates.h"

namespace fettle::server {

struct AccessOptions {
  TlsParts tls;           // Paths. Empty: no TLS.
  std::string callers;    // A path. Empty: whoever connects is an anonymous admin.
  bool insecure = false;  // Whether to serve beyond loopback without the two above.
};

// Refuses options that do not fit together, or that would leave `address` open to a network.
absl::Status CheckAccess(const AccessOptions& options, const Address& address);

// Thread-safe.
class Credentials {
 public:
  struct Tls {
    TlsParts texts;
    std::time_t expiry;
  };

  static absl::StatusOr<std::unique_ptr<Credentials>> Load(const AccessOptions& options);

  // Takes up the files that have changed. Where one is bad, the old stays in force and the log
  // says so, once. For one thread at a time.
  void Reload();

  const AccessOptions& options() const { return options_; }
  // Null without TLS. A replacement is another object.
  std::shared_ptr<const Tls> tls() const;
  // Whether a bad replacement is waiting to be put right.
  bool is_stale() const;

  absl::StatusOr<Caller> Identify(const Proof& proof) const;

 private:
  explicit Credentials(AccessOptions options) : options_(std::move(options)) {}

  // Each tells whether it replaced what was in force.
  absl::StatusOr<bool> ReadTls();
  absl::StatusOr<bool> ReadCallers();
  void Report(const std::string& what, const absl::StatusOr<bool>& replaced, absl::Status& last);

  const AccessOptions options_;
  std::optional<std::string> callers_text_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Tls> tls_;
  std::shared_ptr<const CallerList> callers_;
  absl::Status tls_fault_;
  absl::Status callers_fault_;
};

}  // namespace fettle::server
