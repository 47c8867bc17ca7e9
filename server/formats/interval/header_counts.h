// Holds a file to what its header declares.

#pragma once

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "server/formats/interval/text_reader.h"

namespace fettle::server {

// `things` is a plural, such as "states". Errors are for the reader's current line.
absl::Status CheckCount(const TextReader& reader, std::string_view things, std::size_t declared,
                        std::size_t found);

// The error for the number of a `thing` that is not below the header's count.
absl::Status OutOfRange(const TextReader& reader, std::string_view thing, int number, int count);

}  // namespace fettle::server
