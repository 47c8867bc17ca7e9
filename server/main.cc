// fettled: reads its flags, and then serves until a signal, or runs one of the operator's commands.

#include <CLI/CLI.hpp>
#include <csignal>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "server/access/setup.h"
#include "server/daemon.h"
#include "server/log.h"
#include "server/monitoring/http_endpoint.h"
#include "server/store_commands.h"

namespace fettle::server {
namespace {

constexpr int kExitFailed = 1;
constexpr int kExitRefused = 2;

struct Flags {
  DaemonOptions daemon;
  StoreCommands store;
  std::string job_priority = "low";
  std::string log_format = "text";
  std::string log_level = "info";
  std::string credentials_folder;

  // What to run in place of serving, and its arguments. It gives the text to print.
  std::function<absl::StatusOr<std::string>()> command;
  std::string subject;
  std::string role;
  std::vector<std::string> hosts;
};

const std::map<std::string, LogLevel> kLogLevels = {{"info", LogLevel::kInfo},
                                                    {"warning", LogLevel::kWarning},
                                                    {"error", LogLevel::kError},
                                                    {"off", LogLevel::kOff}};

const std::map<std::string, Priority> kPriorities = {
    {"normal", Priority::kNormal}, {"low", Priority::kLow}, {"idle", Priority::kIdle}};

void DefineAccessFlags(CLI::App& app, Flags& flags) {
  AccessOptions& access = flags.daemon.access;
  const auto add = [&](const std::string& name, std::string& path, const std::string& help) {
    // An unset shell variable must not turn a check off.
    const auto is_given = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
    return app.add_option(name, path, help)
        ->type_name("FILE")
        ->check(is_given)
        ->group("Access")
        ->excludes("--connection");
  };
  add("--credentials", flags.credentials_folder, "Holds tls.crt, tls.key and callers")
      ->type_name("FOLDER");
  add("--tls-cert", access.tls.certificate, "The daemon's certificate chain, in PEM");
  add("--tls-key", access.tls.key, "Its private key");
  add("--tls-client-ca", access.tls.client_ca, "Clients must show a certificate that this signed");
  add("--callers", access.callers, "Who may call, and in which role");
  app.add_flag("--insecure", access.insecure, "Serve beyond loopback without TLS or callers")
      ->group("Access");
}

void DefineAccessCommands(CLI::App& app, Flags& flags) {
  CLI::App* init = app.add_subcommand("init", "Make a certificate and a token for a first trial");
  init->add_option("FOLDER", flags.subject, "Where to write them")->required();
  init->add_option("--host", flags.hosts, "A name or address that clients use, beside loopback")
      ->type_name("HOST")
      ->allow_extra_args(false);
  init->callback([&flags] {
    flags.command = [&flags] { return MakeTrialCredentials(flags.subject, flags.hosts); };
  });

  CLI::App* token = app.add_subcommand("token", "Print a new token, and let its holder in");
  token->add_option("NAME", flags.subject, "The caller's name, for the log")->required();
  token->add_option("--role", flags.role, "reader, recorder or admin")->required();
  token->add_option("--callers", flags.daemon.access.callers, "The file to add its hash to")
      ->type_name("FILE")
      ->required();
  token->callback([&flags] {
    flags.command = [&flags]() -> absl::StatusOr<std::string> {
      FETTLE_ASSIGN_OR_RETURN(const Role role, RoleNamed(flags.role));
      return IssueToken({flags.subject, role}, flags.daemon.access.callers);
    };
  });

  CLI::App* ready = app.add_subcommand("ready", "Exit with 0 if a running daemon is ready");
  ready->add_option("HOST:PORT", flags.subject, "Its --metrics-listen")->required();
  ready->callback([&flags] {
    flags.command = [&flags]() -> absl::StatusOr<std::string> {
      FETTLE_ASSIGN_OR_RETURN(const Address address, Address::Parse(flags.subject));
      FETTLE_RETURN_IF_ERROR(AskIfReady(address));
      return "ready";
    };
  });
}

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
  app.add_option("--max-calls", daemon.max_calls, "Calls in progress, of which half may be watches")
      ->type_name("N")
      ->check(CLI::Range(2, 10'000).description(""))
      ->capture_default_str();
  app.add_option("--metrics-listen", daemon.metrics_listen,
                 "Where to serve /metrics, /livez and /readyz over HTTP (default: nowhere)")
      ->type_name("HOST:PORT")
      ->take_last()
      ->excludes("--connection");
  app.add_option("--job-priority", flags.job_priority,
                 "Of jobs, against queries and other programs")
      ->check(CLI::IsMember(kPriorities))
      ->capture_default_str();
  app.add_option("--log-format", flags.log_format, "Of the log on standard error")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  app.add_option("--log-level", flags.log_level, "The least severe lines to log")
      ->check(CLI::IsMember(kLogLevels))
      ->capture_default_str();
  DefineAccessFlags(app, flags);
  DefineAccessCommands(app, flags);
  app.require_subcommand(0, 1);
  app.footer("Example:\n  fettled --listen 127.0.0.1:7457 --log-format json");
}

int ExitStatusOf(const absl::Status& failure) {
  return absl::IsInvalidArgument(failure) ? kExitRefused : kExitFailed;
}

int Print(const absl::StatusOr<std::string>& outcome) {
  if (outcome.ok()) return std::cout << *outcome << '\n' << std::flush ? 0 : kExitFailed;
  std::cerr << "fettled: " << outcome.status().message() << '\n';
  return ExitStatusOf(outcome.status());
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
  flags.daemon.job_priority = kPriorities.at(flags.job_priority);
  flags.daemon.store = flags.store.Location(flags.daemon.connection.has_value());
  AccessOptions& access = flags.daemon.access;
  if (!flags.credentials_folder.empty()) UseCredentialsFolder(flags.credentials_folder, access);
  // Operators send this to have files read again, which happens by itself.
  if (!access.callers.empty() || !access.tls.certificate.empty()) std::signal(SIGHUP, SIG_IGN);
  auto daemon = Daemon::Start(flags.daemon);
  if (!daemon.ok()) {
    Log(LogLevel::kError, std::string(daemon.status().message()));
    return ExitStatusOf(daemon.status());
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
  return flags.command ? fettle::server::Print(flags.command()) : fettle::server::Serve(flags);
}
