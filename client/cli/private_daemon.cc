#include "client/cli/private_daemon.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

namespace fettle::cli {
namespace {

int Checked(int result, const std::string& attempt) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot " + attempt);
  return result;
}

[[noreturn]] void BecomeDaemon(pid_t parent, int socket, const std::vector<char*>& command) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // Out of the terminal's process group, so that Ctrl-C cancels the job and spares the daemon.
  setpgid(0, 0);
  fcntl(socket, F_SETFD, 0);
  execv(command.front(), command.data());
  _exit(1);
}

}  // namespace

PrivateDaemon::PrivateDaemon(std::vector<std::string> flags) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("fettled");
  Checked(access(program.c_str(), X_OK), "run " + program);
  std::array<int, 2> ends{};
  Checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()),
          "make a socket");
  socket_ = ends[0];

  // It answers no queries while it solves, so its jobs have no reason to give way.
  flags.insert(flags.end(), {"--connection", std::to_string(ends[1]), "--job-priority", "normal",
                             "--log-level", "error"});
  std::vector<char*> command = {program.data()};
  for (std::string& flag : flags) command.push_back(flag.data());
  command.push_back(nullptr);

  const pid_t parent = getpid();
  process_ = Checked(fork(), "start " + program);
  if (process_ == 0) BecomeDaemon(parent, ends[1], command);
  close(ends[1]);
}

// It holds nothing that needs saving.
PrivateDaemon::~PrivateDaemon() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

}  // namespace fettle::cli
