// The built programs, run as a user would run them.

#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace fettle::testing {

// The path of a file in examples/.
std::string Example(const std::string& name);

// Polls until the condition holds. Throws if it never does, so that no test hangs.
void AwaitCondition(const std::function<bool()>& holds);

// Removed, with all that it holds, along with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();

  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// A child process whose output is kept in memory. It is killed if it outlives this object.
class Process {
 public:
  struct Options {
    std::string input;
    bool errors_to_terminal = false;
    std::vector<std::string> environment;  // Each NAME=VALUE.
  };

  // `program` is one of those in build/bin, or an absolute path.
  Process(const std::string& program, std::vector<std::string> arguments, const Options& options);
  Process(const std::string& program, std::vector<std::string> arguments)
      : Process(program, std::move(arguments), {}) {}
  ~Process();

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  // To its whole process group, as a terminal does.
  void Signal(int signal) const;
  // The exit status, or 128 plus the signal that ended it.
  int Wait();

  // What it has written so far.
  std::string Output();
  std::string Errors();

 private:
  TemporaryFolder state_;  // So that no daemon uses the default store of whoever runs the tests.
  pid_t id_ = 0;
  int output_file_;
  int errors_file_;
  std::string output_;
  std::string errors_;
  std::optional<int> exit_status_;
};

// A `fettled` on a free port of loopback, ready for calls. Without `--store`, its store is new.
class RunningDaemon : public Process {
 public:
  explicit RunningDaemon(std::vector<std::string> flags = {}, const Options& options = {});

  const std::string& address() const { return address_; }

 private:
  std::string address_;
};

}  // namespace fettle::testing
