#include "server/formats/interval/header_counts.h"

#include <fmt/core.h>

namespace fettle::server {

absl::Status CheckCount(const TextReader& reader, std::string_view things, std::size_t declared,
                        std::size_t found) {
  if (found == declared) return absl::OkStatus();
  return reader.Error(fmt::format("the header declares {} {}, but there are {}{}", declared, things,
                                  found, found < declared ? "; the file may be cut short" : ""));
}

absl::Status OutOfRange(const TextReader& reader, std::string_view thing, int number, int count) {
  return reader.Error(fmt::format(
      "there is no {0} {1}: the header declares {2} {0}s, numbered from 0", thing, number, count));
}

}  // namespace fettle::server
