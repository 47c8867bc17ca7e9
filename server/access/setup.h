// What `fettled init` and `fettled token` do.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/access/credentials.h"

namespace fettle::server {

// Gives the paths that `options` leaves out their usual names in `folder`.
void UseCredentialsFolder(const std::filesystem::path& folder, AccessOptions& options);

// Fills `folder` with a key, a certificate for loopback and `hosts`, and an admin's token. It
// replaces no file. Returns what to tell the operator.
absl::StatusOr<std::string> MakeTrialCredentials(const std::filesystem::path& folder,
                                                 std::vector<std::string> hosts);

// Returns a new token, whose hash it has added to the file `callers`.
absl::StatusOr<std::string> IssueToken(const Caller& caller, const std::filesystem::path& callers);

}  // namespace fettle::server
