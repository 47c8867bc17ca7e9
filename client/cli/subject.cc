#include "client/cli/subject.h"

#include <filesystem>

#include "client/cli/failure.h"
#include "client/cli/flag_values.h"

namespace fettle::cli {
namespace {

constexpr char kPoliciesPart[] = "/policies/";

// A folder may be called "models" too, but the daemon's names have no dot.
bool Names(const std::string& collection, const std::string& subject) {
  std::error_code unknown;
  return subject.starts_with(collection) && subject.find('.') == std::string::npos &&
         !std::filesystem::exists(subject, unknown);
}

bool NamesResource(const std::string& subject) { return Names("models/", subject); }

bool NamesPolicy(const std::string& subject) {
  return NamesResource(subject) && subject.find(kPoliciesPart) != std::string::npos;
}

}  // namespace

// An asset's id may have a dot.
bool NamesAsset(const std::string& subject) {
  std::error_code unknown;
  return subject.starts_with("assets/") && !std::filesystem::exists(subject, unknown);
}

v1::StoredModel SendModel(const std::string& subject, const Arguments& arguments, Session& session,
                          bool validate_only) {
  v1::CreateModelRequest request;
  request.set_validate_only(validate_only);
  *request.mutable_overrides() = OverridesOf(arguments);
  if (arguments.solve.has_memory_limit()) request.set_memory_limit(arguments.solve.memory_limit());
  if (NamesResource(subject)) {
    request.set_base_model(subject.substr(0, subject.find(kPoliciesPart)));
    return Require(session.server(subject).CreateModel(request));
  }
  // A private daemon starts up while the file is read.
  const Client& client = session.client();
  *request.mutable_files() = Require(ReadModelFiles(subject));
  return Require(client.CreateModel(request));
}

std::string ModelName(const std::string& subject, const Arguments& arguments, Session& session) {
  if (!NamesResource(subject) || OverridesOf(arguments).ByteSizeLong() > 0) {
    return SendModel(subject, arguments, session, /*validate_only=*/false).name();
  }
  session.server(subject);
  return subject.substr(0, subject.find(kPoliciesPart));
}

v1::Task SolveTask(const std::string& subject, const Arguments& arguments, Session& session) {
  v1::Task task;
  task.mutable_solve()->set_model(ModelName(subject, arguments, session));
  *task.mutable_solve()->mutable_options() = arguments.solve;
  return task;
}

std::string PolicyName(const std::string& subject, const Arguments& arguments,
                       const v1::SolveOptions& solve_only, Session& session) {
  if (!NamesPolicy(subject)) {
    const v1::SolveResult result = session.Run(SolveTask(subject, arguments, session)).solve();
    session.Warn(WarningsOf(result));
    return result.policy();
  }
  session.server(subject);
  if (solve_only.ByteSizeLong() + OverridesOf(arguments).ByteSizeLong() > 0) {
    Refuse("a policy is already solved; to change the model or the solve, name a file or a model");
  }
  return subject;
}

void Save(v1::ExportModelResponse exported, const Arguments& arguments, Session& session) {
  const std::filesystem::path folder = std::filesystem::path(arguments.output).parent_path();
  Require(WriteModelFiles(exported.files(), folder, arguments.force));
  for (v1::File& file : *exported.mutable_files()->mutable_files()) {
    file.set_name(folder / file.name());
    file.clear_content();
  }
  session.Print(exported);
}

v1::Records SendRecords(const std::string& file, Session& session) {
  const Client& client = session.client();
  const v1::File table = Require(ReadFile(file == "-" ? "/dev/stdin" : file));
  v1::File named;
  named.set_name(table.name());
  InUtf8(named);
  return Require(client.UploadRecords(table));
}

std::string RecordsName(const std::string& subject, Session& session) {
  if (!Names("records/", subject)) return SendRecords(subject, session).name();
  session.server(subject);
  return subject;
}

void CheckOutput(const Arguments& arguments) {
  if (arguments.output == "-" && arguments.json)
    Refuse("--json needs the standard output for itself");
  if (arguments.output.empty() || arguments.output == "-") return;
  std::error_code unknown;
  if (!arguments.force && std::filesystem::exists(arguments.output, unknown)) {
    throw Failure(
        absl::AlreadyExistsError(arguments.output + " exists already; --force replaces it"));
  }
  const std::filesystem::path folder = std::filesystem::path(arguments.output).parent_path();
  if (!folder.empty() && !std::filesystem::is_directory(folder, unknown)) {
    Refuse("cannot write " + arguments.output + ": there is no folder " + folder.string());
  }
}

std::string OutputName(const Arguments& arguments) {
  CheckOutput(arguments);
  return std::filesystem::path(arguments.output).filename();
}

bool Deliver(std::string content, const Arguments& arguments, Session& session) {
  if (arguments.output == "-") {
    session.Write(content);
    return false;
  }
  if (arguments.output.empty()) return true;
  const std::filesystem::path path = arguments.output;
  v1::FileSet files;
  v1::File& file = *files.add_files();
  file.set_name(path.filename());
  file.set_content(std::move(content));
  Require(WriteModelFiles(files, path.parent_path(), arguments.force));
  return true;
}

void SaveOne(v1::ExportModelResponse exported, const Arguments& arguments, Session& session) {
  v1::File& file = exported.mutable_files()->mutable_files()->at(0);
  file.set_name(arguments.output);
  if (Deliver(std::exchange(*file.mutable_content(), ""), arguments, session)) {
    session.Print(exported);
  } else {
    session.Warn(WarningsOf(exported));
  }
}

}  // namespace fettle::cli
