// The flags that several commands take.

#pragma once

#include <string>

#include "client/cli/arguments.h"
#include "client/cli/grammar.h"

namespace fettle::cli {

// A command of `group` for a running daemon. Its example is its own name, followed by `example`.
Command& AddServerCommand(Command& group, const std::string& name, Action action,
                          const std::string& help, const std::string& example = "");

// The command's one required argument.
Command& WithSubject(Command& command, const std::string& name, Arguments& arguments);

void AddModelFlags(Command& command, Arguments& arguments);
// `then` says what happens at a limit.
void AddLimitFlags(Command& command, Arguments& arguments, const std::string& then);
// With those of the model, and the limits.
void AddPomdpSolveFlags(Command& command, Arguments& arguments);
// With those of interval MDPs too.
void AddSolveFlags(Command& command, Arguments& arguments);

// For tables of records.
void AddColumnFlags(Command& command, Arguments& arguments);
void AddReadFlags(Command& command, Arguments& arguments);

// --belief and --state.
void AddDistributionFlags(Command& command, Arguments& arguments);
// With the step, and the counters that hard rules need.
void AddBeliefFlags(Command& command, Arguments& arguments);

void AddDetachFlag(Command& command, Arguments& arguments);
// `name` is that of an argument or of a flag. With --force.
Flag& AddOutput(Command& command, Arguments& arguments, const std::string& name,
                const std::string& help);

void AddLabels(Command& command, Arguments& arguments, const std::string& help);
Flag& AddTime(Command& command, Arguments& arguments, const std::string& flag,
              const std::string& help);

}  // namespace fettle::cli
