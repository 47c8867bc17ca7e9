// The small files that hold keys, certificates and callers. No error quotes their content.

#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace fettle::server {

absl::StatusOr<std::string> ReadSecretFile(const std::filesystem::path& path);

enum class Readers { kOwner, kEveryone };

// Adds `text` in one write. `readers` applies if that makes the file.
absl::Status AppendToFile(const std::filesystem::path& path, std::string_view text,
                          Readers readers);

}  // namespace fettle::server
