// Names that follow from content.

#pragma once

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <string>
#include <string_view>

namespace fettle::server {

// The first `digits` of the SHA-256, in hexadecimal. At most 64, and even.
inline std::string Fingerprint(std::string_view bytes, int digits) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + digits / 2, ""));
}

}  // namespace fettle::server
