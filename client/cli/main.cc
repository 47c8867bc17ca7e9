// fettle: runs one command, and turns its outcome into an exit status.

#include <fmt/core.h>

#include <cstdio>
#include <exception>

#include "client/cli/command_line.h"
#include "client/cli/failure.h"
#include "client/cli/session.h"
#include "client/cli/terminal.h"

namespace fettle::cli {
namespace {

void Complain(const std::string& cause) { fmt::print(stderr, "fettle: {}\n", Printable(cause)); }

int Run(Command command, const Arguments& arguments) {
  try {
    Session session(arguments);
    command(arguments, session);
    return kExitDone;
  } catch (const Failure& failure) {
    const std::string daemon = arguments.server.empty() ? "the private daemon" : arguments.server;
    const bool unanswered = failure.code() == absl::StatusCode::kUnavailable ||
                            failure.code() == absl::StatusCode::kDeadlineExceeded;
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

int main(int argc, char** argv) {
  fettle::cli::Arguments arguments;
  const auto parsed = fettle::cli::ParseCommandLine(argc, argv, arguments);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  return fettle::cli::Run(std::get<fettle::cli::Command>(parsed), arguments);
}
