// What the daemon asks of the operating system.

#pragma once

#include <cstddef>
#include <filesystem>

namespace fettle::server {

// The machine's memory, or the least limit of the control groups around this process if that is
// lower. `root` stands for "/".
std::size_t UsableMemoryBytes(const std::filesystem::path& root = "/");

// Raises the limit on open files as far as it may go. The usual 1,024 are too few for a fleet's
// connections.
void AllowAllOpenFiles();

// Makes the calling thread give way at once to any thread of normal priority.
void YieldToOtherThreads();

}  // namespace fettle::server
