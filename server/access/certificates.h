// The daemon's TLS certificate: checked before it is used, and made for a first trial.

#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace fettle::server {

// The three parts of TLS, either as the paths of PEM files or as their text.
struct TlsParts {
  std::string certificate;  // The daemon's own first, then any that lead to its root.
  std::string key;
  std::string client_ca;  // Empty unless clients must show certificates.

  bool operator==(const TlsParts&) const = default;
};

// When the certificate expires, if TLS could be served now from `texts`. Errors name `paths`.
absl::StatusOr<std::time_t> CheckTls(const TlsParts& texts, const TlsParts& paths);

// A new key, and a certificate for `hosts` that it signs itself. That is good for a year, and
// cannot vouch for any other.
absl::StatusOr<TlsParts> MakeSelfSigned(const std::vector<std::string>& hosts);

}  // namespace fettle::server
