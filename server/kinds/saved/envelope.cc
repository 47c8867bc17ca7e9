#include "server/kinds/saved/envelope.h"

#include <fmt/core.h>
#include <openssl/sha.h>

namespace fettle::server {
namespace {

constexpr std::size_t kMaxSavedBytes = 2'000'000'000;  // Protobuf's limit is just above.

std::string Checksum(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

}  // namespace

absl::StatusOr<std::string> Seal(const saved::Policy& policy) {
  const std::size_t size = policy.ByteSizeLong();
  if (size > kMaxSavedBytes) {
    return absl::ResourceExhaustedError(
        fmt::format("the policy takes {} MB, and at most {} MB can be stored; give a wider gap or "
                    "a memory limit",
                    size / 1'000'000, kMaxSavedBytes / 1'000'000));
  }
  std::string bytes;
  bytes.reserve(size + SHA256_DIGEST_LENGTH);
  policy.AppendToString(&bytes);
  bytes += Checksum(bytes);
  return bytes;
}

absl::StatusOr<saved::Policy> Unseal(std::string_view bytes) {
  const std::size_t size = bytes.size() - std::min<std::size_t>(bytes.size(), SHA256_DIGEST_LENGTH);
  saved::Policy policy;
  if (size > kMaxSavedBytes || Checksum(bytes.substr(0, size)) != bytes.substr(size) ||
      !policy.ParseFromArray(bytes.data(), static_cast<int>(size))) {
    return absl::DataLossError("the stored policy is damaged; restore a backup, or solve again");
  }
  return policy;
}

absl::Status Misfit(std::string_view part) {
  return absl::DataLossError(
      fmt::format("the stored policy does not suit its model, in its {}", part));
}

void SaveCap(const CapTerms& terms, saved::Policy& policy) {
  policy.set_cap_price(terms.price);
  policy.set_cap_claim(terms.claim);
  policy.set_cap_shift(terms.shift);
}

absl::StatusOr<CapTerms> RestoreCap(const saved::Policy& policy, const Rules& rules) {
  const CapTerms terms = {policy.cap_price(), policy.cap_claim(), policy.cap_shift()};
  const bool fits = rules.max_failure_chance ? terms.price >= 0 : terms.price == 0;
  if (!fits || !std::isfinite(terms.price + terms.claim + terms.shift)) return Misfit("cap");
  return terms;
}

}  // namespace fettle::server
