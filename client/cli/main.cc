// fettle: runs one command, and turns its outcome into an exit status.

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "client/cli/commands.h"
#include "client/cli/completion.h"
#include "client/cli/failure.h"
#include "client/cli/parser.h"
#include "client/cli/session.h"
#include "client/cli/terminal.h"

namespace fettle::cli {
namespace {

void AddConnectionFlags(Command& program, ClientOptions& options) {
  program.Heading("Connection to --server");
  program.Switch("--tls", options.tls, "Use TLS, trusting the system's roots").From("FETTLE_TLS");
  program.Option("--tls-ca", "FILE", options.tls_ca, "Use TLS, trusting this certificate")
      .From("FETTLE_TLS_CA");
  program.Option("--tls-cert", "FILE", options.tls_cert, "Your certificate, for mutual TLS")
      .From("FETTLE_TLS_CERT");
  program.Option("--tls-key", "FILE", options.tls_key, "Its key").From("FETTLE_TLS_KEY");
  program
      .Option("--token-file", "FILE", options.token_file,
              "Holds your token (default: the token in FETTLE_TOKEN)")
      .From("FETTLE_TOKEN_FILE");
  // It has no flag, since other users can read a command line.
  if (const char* token = secure_getenv("FETTLE_TOKEN")) options.token = token;
}

Command Program(Arguments& arguments) {
  Command program = {
      .name = "fettle",
      .help = "Plans the maintenance and inspection of assets whose condition is partly known.",
      .examples =
          "  fettle fit records.csv -o model.yaml\n"
          "  fettle solve examples/bridge.yaml\n"
          "  fettle query examples/bridge.yaml --belief loss=0.6:0.1\n"
          "  fettle --server 127.0.0.1:7457 policy list\n\n"
          "Exit status: 0 done, 2 input refused, 1 anything else.\n"
          "Run 'fettle COMMAND --help' for a command's flags."};
  program
      .Option("--server", "HOST:PORT", arguments.server,
              "The daemon to use (default: a private one)")
      .From("FETTLE_SERVER");
  program.Switch("--json", arguments.json, "Print one JSON object");
  AddConnectionFlags(program, arguments.connection);
  AddFitCommand(program, arguments);
  AddPlanningCommands(program, arguments);
  AddDecisionCommands(program, arguments);
  AddFleetCommands(program, arguments);
  AddReportCommand(program, arguments);
  AddResourceCommands(program, arguments);
  AddRecordsCommands(program, arguments);
  AddAssetCommands(program, arguments);
  return program;
}

void Complain(const std::string& cause) { fmt::print(stderr, "fettle: {}\n", Printable(cause)); }

int Run(std::span<const char* const> words) {
  Arguments arguments;
  try {
    const Command program = Program(arguments);
    if (words.size() > 1 && std::string_view(words[1]) == "complete") {
      fmt::print("{}", Completions(program, words.subspan(2)));
      return kExitDone;
    }
    const auto parsed = Parse(program, words.size(), words.data());
    if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
    Session session(arguments);
    std::get<Action>(parsed)(arguments, session);
    return kExitDone;
  } catch (const Failure& failure) {
    const std::string daemon = arguments.server.empty() ? "the private daemon" : arguments.server;
    // These are gRPC's own words. With others, it is the daemon that reports a time limit.
    const bool unanswered = failure.code() == absl::StatusCode::kUnavailable ||
                            std::string_view(failure.what()) == "Deadline Exceeded";
    Complain(unanswered ? fmt::format("no answer from {}: {}", daemon, failure.what())
                        : failure.what());
    return failure.exit_status();
  } catch (const std::exception& error) {
    Complain(error.what());
    return kExitFailed;
  }
}

}  // namespace
}  // namespace fettle::cli

int main(int argc, char** argv) { return fettle::cli::Run({argv, argv + argc}); }
