// The grammar of the command line, and its help.

#pragma once

#include <variant>

#include "client/cli/arguments.h"
#include "client/cli/commands.h"

namespace fettle::cli {

// The command to run, or the exit status if help, the version or an error has been printed.
std::variant<Command, int> ParseCommandLine(int argc, const char* const* argv,
                                            Arguments& arguments);

}  // namespace fettle::cli
