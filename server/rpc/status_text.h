// An error's message as it may be sent.

#pragma once

#include <string>

#include "absl/status/status.h"

namespace fettle::server {

// Short, and in UTF-8, though it may quote any bytes or half of a character: a client cannot read a
// reply that has one such string in it.
std::string TextOf(const absl::Status& status);

}  // namespace fettle::server
