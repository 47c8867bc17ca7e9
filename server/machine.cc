#include "server/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

#include "server/log.h"

namespace fettle::server {

std::size_t UsableMemoryBytes(const std::filesystem::path& root) {
  std::size_t bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (std::filesystem::path group = line.substr(line.find(":/") + 2);;
         group = group.parent_path()) {
      std::ifstream file(mount / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (std::size_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

void AllowAllOpenFiles() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

void LowerPriorityTo(Priority priority) {
  if (priority == Priority::kNormal) return;
  constexpr int kNiceness = 10;
  // The kernel's `sched_attr`, which the C library does not declare.
  struct {
    std::uint32_t size = 48;
    std::uint32_t policy = SCHED_OTHER;
    std::uint64_t flags = 0;
    std::int32_t nice = 0;
    std::uint32_t priority = 0;
    // A thread that wakes displaces one with a longer slice at once, and otherwise waits for a
    // tick.
    std::uint64_t slice_nanoseconds = 100'000'000;
    std::uint64_t deadline = 0;
    std::uint64_t period = 0;
  } attributes;
  if (priority == Priority::kIdle) attributes.policy = SCHED_IDLE;
  // Counted from the process's first thread, since this one may have inherited a lower one.
  attributes.nice = getpriority(PRIO_PROCESS, getpid()) + kNiceness;
  if (syscall(SYS_sched_setattr, 0, &attributes, 0) != 0) {
    Log(LogLevel::kWarning, "cannot lower a worker's priority, so solves may slow queries");
  }
}

}  // namespace fettle::server
