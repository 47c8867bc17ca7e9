// Reads the command line by its grammar, and prints help.

#pragma once

#include <variant>

#include "client/cli/grammar.h"

namespace fettle::cli {

// Stores the flags. Gives the action to run, or the exit status if help, the version or an error
// has been printed.
std::variant<Action, int> Parse(const Command& program, int argc, const char* const* argv);

}  // namespace fettle::cli
