// A PostgreSQL server of a test's own.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.h"

namespace fettle::testing {

// It has one empty database, and listens only on a Unix socket in its temporary folder.
class Postgres {
 public:
  Postgres();  // Starts it.
  ~Postgres();

  std::string url() const { return "postgresql://fettle@/postgres?host=" + folder_.path(); }

  // Each returns when it is done. After `Crash`, the server must recover from its log.
  void Start();
  void Stop();
  void Crash();

 private:
  void Launch(const std::string& program, std::vector<std::string> arguments);
  void End(int signal);

  TemporaryFolder folder_;
  std::optional<Process> process_;
};

}  // namespace fettle::testing
