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

// Against a busy thread of normal priority, these get half of a core, a tenth, and next to nothing.
enum class Priority { kNormal, kLow, kIdle };

// Of the calling thread. It cannot be raised again.
void LowerPriorityTo(Priority priority);

}  // namespace fettle::server
