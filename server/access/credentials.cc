#include "server/access/credentials.h"

#include <fmt/core.h>

#include <utility>

#include "core/base/errors.h"
#include "server/access/caller.h"
#include "server/access/secret_files.h"
#include "server/log.h"

namespace fettle::server {

absl::Status CheckAccess(const AccessOptions& options, const Address& address) {
  const bool has_tls = !options.tls.certificate.empty();
  if (has_tls == options.tls.key.empty()) {
    return absl::InvalidArgumentError("--tls-cert and --tls-key need each other");
  }
  if (!options.tls.client_ca.empty() && (!has_tls || options.callers.empty())) {
    return absl::InvalidArgumentError(
        "--tls-client-ca needs --tls-cert, --tls-key, and --callers to give each client its role");
  }
  if (address.IsLoopback() || options.insecure || (has_tls && !options.callers.empty())) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(fmt::format(
      "{} is beyond loopback, which needs TLS and authentication: run `fettled init FOLDER` and "
      "pass --credentials FOLDER, or pass --tls-cert, --tls-key and --callers. To serve without "
      "them, pass --insecure",
      address.host));
}

absl::StatusOr<std::unique_ptr<Credentials>> Credentials::Load(const AccessOptions& options) {
  std::unique_ptr<Credentials> credentials(new Credentials(options));
  FETTLE_RETURN_IF_ERROR(credentials->ReadTls().status());
  FETTLE_RETURN_IF_ERROR(credentials->ReadCallers().status());
  return credentials;
}

void Credentials::Reload() {
  Report("TLS files", ReadTls(), tls_fault_);
  Report("callers", ReadCallers(), callers_fault_);
}

std::shared_ptr<const Credentials::Tls> Credentials::tls() const {
  const std::lock_guard lock(mutex_);
  return tls_;
}

bool Credentials::is_stale() const {
  const std::lock_guard lock(mutex_);
  return !tls_fault_.ok() || !callers_fault_.ok();
}

absl::StatusOr<Caller> Credentials::Identify(const Proof& proof) const {
  if (options_.callers.empty()) return Caller{std::string(kAnonymous), Role::kAdmin};
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const CallerList> callers = callers_;
  lock.unlock();
  return callers->Identify(proof);
}

absl::StatusOr<bool> Credentials::ReadTls() {
  const TlsParts& paths = options_.tls;
  if (paths.certificate.empty()) return false;
  TlsParts texts;
  for (const auto part : {&TlsParts::certificate, &TlsParts::key, &TlsParts::client_ca}) {
    if ((paths.*part).empty()) continue;
    FETTLE_ASSIGN_OR_RETURN(texts.*part, ReadSecretFile(paths.*part));
  }
  if (const auto old = tls(); old && old->texts == texts) return false;
  FETTLE_ASSIGN_OR_RETURN(const std::time_t expiry, CheckTls(texts, paths));
  const std::lock_guard lock(mutex_);
  tls_ = std::make_shared<const Tls>(Tls{std::move(texts), expiry});
  return true;
}

absl::StatusOr<bool> Credentials::ReadCallers() {
  if (options_.callers.empty()) return false;
  FETTLE_ASSIGN_OR_RETURN(std::string text, ReadSecretFile(options_.callers));
  if (text == callers_text_) return false;
  FETTLE_ASSIGN_OR_RETURN(CallerList callers, CallerList::Parse(text, options_.callers));
  callers_text_ = std::move(text);
  const std::lock_guard lock(mutex_);
  callers_ = std::make_shared<const CallerList>(std::move(callers));
  return true;
}

void Credentials::Report(const std::string& what, const absl::StatusOr<bool>& replaced,
                         absl::Status& last) {
  std::unique_lock lock(mutex_);
  const bool is_news = std::exchange(last, replaced.status()) != replaced.status();
  lock.unlock();
  if (replaced.value_or(false)) {
    Log(LogLevel::kInfo, fmt::format("the new {} are in force", what));
  } else if (!replaced.ok() && is_news) {
    Log(LogLevel::kError, fmt::format("the old {} stay in force: {}", what,
                                      std::string(replaced.status().message())));
  }
}

}  // namespace fettle::server
