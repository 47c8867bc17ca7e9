#include "tests/support/process.h"

#include <fcntl.h>
#include <pty.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <thread>
#include <utility>

namespace fettle::testing {
namespace {

// Two descriptors of one file in memory, each with its own position.
struct Channel {
  int reader = -1;
  int writer = -1;
};

Channel NewFile() {
  const int reader = memfd_create("stream", MFD_CLOEXEC);
  return {reader, open(("/proc/self/fd/" + std::to_string(reader)).c_str(), O_WRONLY | O_CLOEXEC)};
}

Channel NewTerminal() {
  Channel channel;
  openpty(&channel.reader, &channel.writer, nullptr, nullptr, nullptr);
  fcntl(channel.reader, F_SETFL, O_NONBLOCK);
  return channel;
}

std::string ReadMore(int file, std::string& so_far) {
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(file, block.data(), block.size())) > 0;) {
    so_far.append(block.data(), count);
  }
  return so_far;
}

std::vector<std::string> OnFreePort(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--listen", "127.0.0.1:0"});
  return flags;
}

}  // namespace

std::string Example(const std::string& name) { return FETTLE_EXAMPLES_DIR "/" + name; }

void AwaitCondition(const std::function<bool()>& holds) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes(3);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > give_up) throw std::runtime_error("waited in vain");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "fettle-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Process::Process(const std::string& program, std::vector<std::string> arguments,
                 const Options& options) {
  const Channel input = NewFile();
  const Channel output = NewFile();
  const Channel errors = options.errors_to_terminal ? NewTerminal() : NewFile();
  output_file_ = output.reader;
  errors_file_ = errors.reader;
  if (write(input.writer, options.input.data(), options.input.size()) < 0) {
    throw std::runtime_error("cannot write the input");
  }

  std::string path = std::filesystem::path(FETTLE_PROGRAMS_DIR) / program;
  std::vector<char*> command = {path.data()};
  for (std::string& argument : arguments) command.push_back(argument.data());
  command.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.reader, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.writer, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors.writer, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  // Nothing is inherited, so that a developer's FETTLE_SERVER is never used.
  std::vector<std::string> variables = options.environment;
  variables.push_back("XDG_STATE_HOME=" + state_.path());
  std::vector<char*> environment;
  for (std::string& variable : variables) environment.push_back(variable.data());
  environment.push_back(nullptr);
  const int error =
      posix_spawn(&id_, path.c_str(), &files, &attributes, command.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  for (const int file : {input.reader, input.writer, output.writer, errors.writer}) close(file);
  if (error != 0) throw std::runtime_error("cannot start " + path);
}

Process::~Process() {
  if (!exit_status_) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  close(output_file_);
  close(errors_file_);
}

void Process::Signal(int signal) const { kill(-id_, signal); }

int Process::Wait() {
  if (!exit_status_) {
    int status = 0;
    AwaitCondition([&] { return waitpid(id_, &status, WNOHANG) == id_; });
    exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return *exit_status_;
}

std::string Process::Output() { return ReadMore(output_file_, output_); }

std::string Process::Errors() { return ReadMore(errors_file_, errors_); }

RunningDaemon::RunningDaemon(std::vector<std::string> flags, const Options& options)
    : Process("fettled", OnFreePort(std::move(flags)), options) {
  AwaitCondition([&] { return Errors().find('\n') != std::string::npos; });
  const std::string log = Errors();
  const std::size_t start = log.find("127.0.0.1:");
  if (start == std::string::npos) throw std::runtime_error("the daemon did not start: " + log);
  address_ = log.substr(start, log.find_first_of("\"\n", start) - start);
}

}  // namespace fettle::testing
