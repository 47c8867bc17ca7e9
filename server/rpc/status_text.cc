#include "server/rpc/status_text.h"

#include <google/protobuf/stubs/common.h>

namespace fettle::server {

std::string TextOf(const absl::Status& status) {
  // A longer message, once escaped, could pass the 8 KiB that clients accept.
  constexpr std::size_t kMaxBytes = 2'000;
  const std::string start(status.message().substr(0, kMaxBytes));
  std::string text = start;
  google::protobuf::internal::UTF8CoerceToStructurallyValid(start, text.data(), '?');
  return text;
}

}  // namespace fettle::server
