// The commands, by subject. Each subject's file has their flags and their actions.

#pragma once

#include "client/cli/arguments.h"
#include "client/cli/grammar.h"

namespace fettle::cli {

// The flags store into `arguments`.
void AddFitCommand(Command& program, Arguments& arguments);
void AddPlanningCommands(Command& program, Arguments& arguments);
void AddDecisionCommands(Command& program, Arguments& arguments);
void AddFleetCommands(Command& program, Arguments& arguments);
void AddResourceCommands(Command& program, Arguments& arguments);
void AddReportCommand(Command& program, Arguments& arguments);
void AddRecordsCommands(Command& program, Arguments& arguments);
void AddAssetCommands(Command& program, Arguments& arguments);
void AddImportCommand(Command& assets, Arguments& arguments);

// Those of `fit` that a report takes too.
void AddFitFlags(Command& command, Arguments& arguments);

}  // namespace fettle::cli
