// What a command works on, be it a file or a resource of the daemon, and the files that it writes.

#pragma once

#include <string>

#include "client/cli/session.h"

namespace fettle::cli {

bool NamesAsset(const std::string& subject);

v1::StoredModel SendModel(const std::string& subject, const Arguments& arguments, Session& session,
                          bool validate_only);

// The model that the subject names, or else a new one.
std::string ModelName(const std::string& subject, const Arguments& arguments, Session& session);

v1::Task SolveTask(const std::string& subject, const Arguments& arguments, Session& session);

// The policy that the subject names, or else a new one. `solve_only` holds the options that would
// have no effect without a solve.
std::string PolicyName(const std::string& subject, const Arguments& arguments,
                       const v1::SolveOptions& solve_only, Session& session);

// Uploads a file, or for "-" the standard input.
v1::Records SendRecords(const std::string& file, Session& session);

// The records that the subject names, or else new ones.
std::string RecordsName(const std::string& subject, Session& session);

// Refuses at once an output that would be refused after the work.
void CheckOutput(const Arguments& arguments);

// The output's name without its folder, once it is checked.
std::string OutputName(const Arguments& arguments);

// Writes the output, if there is one. False if it is "-", which leaves no room for an answer.
bool Deliver(std::string content, const Arguments& arguments, Session& session);

// Delivers an export's one file, whatever its own name, and prints that it has.
void SaveOne(v1::ExportModelResponse exported, const Arguments& arguments, Session& session);

// Writes the files beside the output, and prints their names.
void Save(v1::ExportModelResponse exported, const Arguments& arguments, Session& session);

}  // namespace fettle::cli
