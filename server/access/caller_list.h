// The callers that the daemon knows, from a file with a line for each:
//
//   NAME ROLE sha256:HASH_OF_A_TOKEN
//   NAME ROLE cn:COMMON NAME OF A CLIENT CERTIFICATE

#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/access/roles.h"

namespace fettle::server {

struct Caller {
  std::string name;
  Role role;
};

// What a call brings to show who makes it. Either may be empty.
struct Proof {
  std::string authorization;  // The header: "Bearer TOKEN".
  std::string common_name;    // Of a client certificate that TLS has verified.
};

class CallerList {
 public:
  // An error names `file` and the line, and quotes nothing, since a token may have been pasted in.
  static absl::StatusOr<CallerList> Parse(std::string_view text, std::string_view file);

  // The line that lets `caller` in with `token`.
  static absl::StatusOr<std::string> LineFor(const Caller& caller, std::string_view token);

  // A token decides where there is one. The time taken tells nothing of the tokens in the list.
  absl::StatusOr<Caller> Identify(const Proof& proof) const;

 private:
  absl::Status Add(std::string_view line);

  std::map<std::string, Caller> by_token_hash_;
  std::map<std::string, Caller> by_common_name_;
};

// 256 random bits, so that a fast hash without salt is safe to store.
absl::StatusOr<std::string> NewToken();

}  // namespace fettle::server
