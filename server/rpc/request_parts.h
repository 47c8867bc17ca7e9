// Counts what a request holds before it is parsed. Two bytes can stand for a message that takes
// hundreds in memory, so the limit on a request's size does not bound that.

#pragma once

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"

namespace google::protobuf {
class Descriptor;
}  // namespace google::protobuf

namespace fettle::server {

// A smaller request does no harm when it is parsed.
inline constexpr std::size_t kLeastBytesToCount = 2'000'000;

inline constexpr std::size_t kMaxReplyMegabytes = 64;  // Of a batch.

absl::Status CheckBatchSize(std::string_view field, int size);

// Refuses a batch of too many items, and any request of too many parts. Bytes that are no message
// of this type are left for the parser to refuse.
absl::Status CheckParts(std::string_view bytes, const google::protobuf::Descriptor& type);

}  // namespace fettle::server
