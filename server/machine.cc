#include "server/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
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
  // Counted from the process's first thread, since this one may have inherited a lower one.
  constexpr int kNiceness = 10;
  const sched_param parameters{};
  const int result =
      priority == Priority::kIdle
          ? sched_setscheduler(0, SCHED_IDLE, &parameters)
          : setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + kNiceness);
  if (result != 0) {
    Log(LogLevel::kWarning, "cannot lower a worker's priority, so solves may slow queries");
  }
}

}  // namespace fettle::server
