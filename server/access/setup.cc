#include "server/access/setup.h"

#include <fmt/core.h>

#include <system_error>

#include "core/base/errors.h"
#include "server/access/secret_files.h"

namespace fettle::server {
namespace {

constexpr char kCallersHeading[] = "# NAME ROLE sha256:TOKEN_HASH, or NAME ROLE cn:COMMON_NAME\n";

bool IsTaken(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::exists(std::filesystem::symlink_status(path, error));
}

}  // namespace

void UseCredentialsFolder(const std::filesystem::path& folder, AccessOptions& options) {
  if (options.tls.certificate.empty()) options.tls.certificate = folder / "tls.crt";
  if (options.tls.key.empty()) options.tls.key = folder / "tls.key";
  if (options.callers.empty()) options.callers = folder / "callers";
}

absl::StatusOr<std::string> MakeTrialCredentials(const std::filesystem::path& folder,
                                                 std::vector<std::string> hosts) {
  AccessOptions paths;
  UseCredentialsFolder(folder, paths);
  const std::string token_path = folder / "admin.token";
  for (const std::string& path :
       {paths.tls.certificate, paths.tls.key, paths.callers, token_path}) {
    if (IsTaken(path)) return absl::InvalidArgumentError(path + " exists, and is left as it is");
  }
  hosts.insert(hosts.end(), {"localhost", "127.0.0.1", "::1"});
  FETTLE_ASSIGN_OR_RETURN(const TlsParts tls, MakeSelfSigned(hosts));

  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    return absl::InvalidArgumentError(
        fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  }
  FETTLE_RETURN_IF_ERROR(AppendToFile(paths.tls.key, tls.key, Readers::kOwner));
  FETTLE_RETURN_IF_ERROR(AppendToFile(paths.tls.certificate, tls.certificate, Readers::kEveryone));
  FETTLE_ASSIGN_OR_RETURN(const std::string token,
                          IssueToken({"admin", Role::kAdmin}, paths.callers));
  FETTLE_RETURN_IF_ERROR(AppendToFile(token_path, token + "\n", Readers::kOwner));
  return fmt::format(
      "Made a certificate, good for a year, and an admin's token. Next:\n"
      "  fettled --credentials {}\n"
      "  fettle --server {}:7457 --tls-ca {} --token-file {} model list",
      folder.string(), hosts.front(), paths.tls.certificate, token_path);
}

absl::StatusOr<std::string> IssueToken(const Caller& caller, const std::filesystem::path& callers) {
  FETTLE_ASSIGN_OR_RETURN(std::string token, NewToken());
  FETTLE_ASSIGN_OR_RETURN(std::string addition, CallerList::LineFor(caller, token));
  std::string text;
  if (IsTaken(callers)) {
    FETTLE_ASSIGN_OR_RETURN(text, ReadSecretFile(callers));
  }
  if (!text.ends_with('\n')) addition.insert(0, text.empty() ? kCallersHeading : "\n");
  // The daemon would ignore a bad file, and the token with it.
  FETTLE_RETURN_IF_ERROR(CallerList::Parse(text + addition, callers.string()).status());
  FETTLE_RETURN_IF_ERROR(AppendToFile(callers, addition, Readers::kOwner));
  return token;
}

}  // namespace fettle::server
