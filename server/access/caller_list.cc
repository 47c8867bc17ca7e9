#include "server/access/caller_list.h"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/errors.h"
#include "server/access/caller.h"

namespace fettle::server {
namespace {

constexpr std::size_t kMaxNameBytes = 64;
constexpr char kHashPrefix[] = "sha256:";
constexpr char kScheme[] = "Bearer ";

unsigned char* Bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string HashOf(std::string token) {
  std::string hash(SHA256_DIGEST_LENGTH, 0);
  SHA256(Bytes(token), token.size(), Bytes(hash));
  return hash;
}

// A name stands first in a line of the log, so it must not be able to pass for more.
absl::Status CheckName(const std::string& name) {
  const auto plain = [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("._-@", c); };
  if (!name.empty() && name.size() <= kMaxNameBytes && std::ranges::all_of(name, plain) &&
      name != kAnonymous) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      fmt::format("a caller's name is up to {} letters, digits and . _ - @, and is not '{}'",
                  kMaxNameBytes, kAnonymous));
}

std::string TakeWord(absl::string_view& line) {
  const absl::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = absl::StripLeadingAsciiWhitespace(line.substr(word.size()));
  return std::string(word);
}

}  // namespace

absl::StatusOr<CallerList> CallerList::Parse(std::string_view text, std::string_view file) {
  const std::string lines =
      absl::StrReplaceAll(absl::StripPrefix({text.data(), text.size()}, "\xEF\xBB\xBF"),
                          {{"\r\n", "\n"}, {"\r", "\n"}});
  // A file is empty for a moment while it is rewritten.
  if (absl::StripAsciiWhitespace(lines).empty()) {
    return absl::InvalidArgumentError(
        fmt::format("{} is empty; to let nobody in, leave a comment in it", file));
  }
  CallerList list;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(lines, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    if (const absl::Status added = list.Add({line.data(), line.size()}); !added.ok()) {
      return absl::InvalidArgumentError(
          fmt::format("{}:{}: {}", file, number, std::string(added.message())));
    }
  }
  return list;
}

absl::Status CallerList::Add(std::string_view line) {
  if (std::ranges::any_of(line, [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; })) {
    return absl::InvalidArgumentError("has a control character; save the file as UTF-8");
  }
  absl::string_view rest(line.data(), line.size());
  const std::string name = TakeWord(rest);
  const absl::StatusOr<Role> role = RoleNamed(absl::AsciiStrToLower(TakeWord(rest)));
  FETTLE_RETURN_IF_ERROR(CheckName(name));
  if (!role.ok()) {
    return absl::InvalidArgumentError("expected reader, recorder or admin after the name");
  }
  bool is_new = false;
  if (absl::ConsumePrefix(&rest, "cn:") && !rest.empty()) {
    is_new = by_common_name_.emplace(absl::StripLeadingAsciiWhitespace(rest), Caller{name, *role})
                 .second;
  } else if (absl::ConsumePrefix(&rest, kHashPrefix) && rest.size() == 2 * SHA256_DIGEST_LENGTH &&
             std::ranges::all_of(rest, absl::ascii_isxdigit)) {
    is_new = by_token_hash_.emplace(absl::HexStringToBytes(rest), Caller{name, *role}).second;
  } else {
    return absl::InvalidArgumentError(
        "expected the line to end with sha256:HASH (64 hex digits) or cn:COMMON_NAME");
  }
  if (is_new) return absl::OkStatus();
  return absl::InvalidArgumentError("an earlier line has the same token or common name");
}

absl::StatusOr<std::string> CallerList::LineFor(const Caller& caller, std::string_view token) {
  FETTLE_RETURN_IF_ERROR(CheckName(caller.name));
  return fmt::format("{} {} {}{}\n", caller.name, NameOf(caller.role), kHashPrefix,
                     absl::BytesToHexString(HashOf(std::string(token))));
}

absl::StatusOr<Caller> CallerList::Identify(const Proof& proof) const {
  if (proof.authorization.empty()) {
    if (proof.common_name.empty()) return absl::UnauthenticatedError("this daemon needs a token");
    const auto found = by_common_name_.find(proof.common_name);
    if (found != by_common_name_.end()) return found->second;
    return absl::UnauthenticatedError(
        "no token was sent, and the certificate is no known caller's");
  }
  if (!absl::StartsWithIgnoreCase(proof.authorization, kScheme) ||
      proof.authorization.size() < sizeof kScheme) {
    return absl::UnauthenticatedError("expected the header 'authorization: Bearer TOKEN'");
  }
  const std::string hash = HashOf(proof.authorization.substr(sizeof kScheme - 1));
  const Caller* match = nullptr;
  for (const auto& [known, caller] : by_token_hash_) {
    if (CRYPTO_memcmp(known.data(), hash.data(), hash.size()) == 0) match = &caller;
  }
  if (match == nullptr) return absl::UnauthenticatedError("the token is no known caller's");
  return *match;
}

absl::StatusOr<std::string> NewToken() {
  std::string random(32, 0);
  if (RAND_bytes(Bytes(random), random.size()) != 1) {
    return absl::InternalError("the system gave no random numbers");
  }
  return "fettle_" + absl::BytesToHexString(random);
}

}  // namespace fettle::server
