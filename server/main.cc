// fettled: reads its flags, serves, and stops on a signal.

#include <CLI/CLI.hpp>
#include <csignal>
#include <string>

#include "server/daemon.h"
#include "server/log.h"
#include "server/store_commands.h"

namespace fettle::server {
namespace {

constexpr int kExitFailed = 1;
constexpr int kExitRefused = 2;

struct Flags {
  DaemonOptions daemon;
  StoreCommands store;
  std::string job_priority = "idle";
  std::string log_format = "text";
  std::string log_level = "info";
};

const std::map<std::string, LogLevel> kLogLevels = {{"info", LogLevel::kInfo},
                                                    {"warning", LogLevel::kWarning},
                                                    {"error", LogLevel::kError},
                                                    {"off", LogLevel::kOff}};

void DefineFlags(CLI::App& app, Flags& flags) {
  const CLI::Validator megabytes = CLI::Range(1, 1'000'000'000).description("");
  DaemonOptions& daemon = flags.daemon;
  app.set_version_flag("--version", "fettled " FETTLE_VERSION);
  CLI::Option* listen =
      app.add_option("--listen", daemon.listen, "Where to serve; port 0 takes a free one")
          ->type_name("HOST:PORT")
          ->take_last()
          ->capture_default_str();
  app.add_option("--connection", daemon.connection, "Serve only this inherited, connected socket")
      ->type_name("FD")
      ->check(CLI::NonNegativeNumber.description(""))
      ->excludes(listen);
  flags.store.Define(app);
  app.add_option("--threads", daemon.threads, "Threads that jobs share (default: every core)")
      ->type_name("N")
      ->check(CLI::Range(1, 1'024).description(""));
  app.add_option("--memory-limit", daemon.job_megabytes,
                 "For all jobs together (default: half of the memory)")
      ->type_name("MB")
      ->check(megabytes);
  app.add_option("--registry-limit", daemon.registry_megabytes,
                 "For the models and policies in memory (default: a quarter of the memory)")
      ->type_name("MB")
      ->check(megabytes);
  app.add_option("--max-running", daemon.max_running_jobs, "Jobs that run side by side")
      ->type_name("N")
      ->check(CLI::Range(1, 1'024).description(""))
      ->capture_default_str();
  app.add_option("--max-queued", daemon.max_queued_jobs, "Jobs that may wait for their turn")
      ->type_name("N")
      ->check(CLI::Range(0, 100'000).description(""))
      ->capture_default_str();
  app.add_option("--job-priority", flags.job_priority,
                 "idle: jobs give way to queries and to other programs")
      ->check(CLI::IsMember({"idle", "normal"}))
      ->capture_default_str();
  app.add_option("--log-format", flags.log_format, "Of the log on standard error")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  app.add_option("--log-level", flags.log_level, "The least severe lines to log")
      ->check(CLI::IsMember(kLogLevels))
      ->capture_default_str();
  app.footer("Example:\n  fettled --listen 127.0.0.1:7457 --log-format json");
}

int Serve(Flags flags) {
  // Blocked before any thread starts, so that only `sigwait` sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // The reader of the log may go away.

  StartLog(flags.log_format == "json" ? LogFormat::kJson : LogFormat::kText,
           kLogLevels.at(flags.log_level));
  flags.daemon.jobs_yield = flags.job_priority == "idle";
  flags.daemon.store = flags.store.Location(flags.daemon.connection.has_value());
  auto daemon = Daemon::Start(flags.daemon);
  if (!daemon.ok()) {
    Log(LogLevel::kError, std::string(daemon.status().message()));
    return absl::IsInvalidArgument(daemon.status()) ? kExitRefused : kExitFailed;
  }
  int signal = 0;
  sigwait(&stop_signals, &signal);
  Log(LogLevel::kInfo, "stopping");
  daemon->reset();
  Log(LogLevel::kInfo, "stopped");
  return 0;
}

}  // namespace
}  // namespace fettle::server

int main(int argc, char** argv) {
  CLI::App app("Solves maintenance planning problems and serves their policies over gRPC.",
               "fettled");
  fettle::server::Flags flags;
  fettle::server::DefineFlags(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : fettle::server::kExitRefused;
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the size of files is one more full disk.
  if (flags.store.HasCommand()) return flags.store.RunCommand();
  return fettle::server::Serve(flags);
}
