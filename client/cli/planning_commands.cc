// The commands that take a model file, or a stored model or policy in its place.

#include <filesystem>
#include <string>

#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/flag_values.h"
#include "client/cli/session.h"

namespace fettle::cli {
namespace {

constexpr char kPoliciesPart[] = "/policies/";

// A folder may be called "models" too, but no resource's name has a dot.
bool NamesResource(const std::string& subject) {
  return subject.starts_with("models/") && subject.find('.') == std::string::npos &&
         !std::filesystem::exists(subject);
}

bool NamesPolicy(const std::string& subject) {
  return NamesResource(subject) && subject.find(kPoliciesPart) != std::string::npos;
}

v1::StoredModel SendModel(const Arguments& arguments, Session& session, bool validate_only) {
  const std::string& subject = arguments.subject;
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

std::string ModelName(const Arguments& arguments, Session& session) {
  const std::string& subject = arguments.subject;
  if (!NamesResource(subject) || OverridesOf(arguments).ByteSizeLong() > 0) {
    return SendModel(arguments, session, /*validate_only=*/false).name();
  }
  session.server(subject);
  return subject.substr(0, subject.find(kPoliciesPart));
}

v1::Task SolveTask(const Arguments& arguments, Session& session) {
  v1::Task task;
  task.mutable_solve()->set_model(ModelName(arguments, session));
  *task.mutable_solve()->mutable_options() = arguments.solve;
  return task;
}

// The policy that the subject names, or else a new one. `solve_only` holds the options that would
// have no effect without a solve.
std::string PolicyName(const Arguments& arguments, const v1::SolveOptions& solve_only,
                       Session& session) {
  if (!NamesPolicy(arguments.subject)) {
    const v1::SolveResult result = session.Run(SolveTask(arguments, session)).solve();
    session.Warn(WarningsOf(result));
    return result.policy();
  }
  session.server(arguments.subject);
  if (solve_only.ByteSizeLong() + OverridesOf(arguments).ByteSizeLong() > 0) {
    Refuse("a policy is already solved; to change the model or the solve, name a file or a model");
  }
  return arguments.subject;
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

// Refuses at once what `Save` would refuse only after the work.
std::string OutputName(const Arguments& arguments) {
  const std::filesystem::path output = arguments.output;
  if (std::error_code unknown; !arguments.force && std::filesystem::exists(output, unknown)) {
    throw Failure(absl::AlreadyExistsError(arguments.output + " exists already"));
  }
  return output.filename();
}

}  // namespace

void Check(const Arguments& arguments, Session& session) {
  session.Print(SendModel(arguments, session, /*validate_only=*/true));
}

void CreateModel(const Arguments& arguments, Session& session) {
  session.server();
  session.Print(SendModel(arguments, session, /*validate_only=*/false));
}

void Export(const Arguments& arguments, Session& session) {
  const std::string file = OutputName(arguments);
  const std::string model = ModelName(arguments, session);
  Save(Require(session.client().ExportModel(model, file)), arguments, session);
}

void ExportPolicy(const Arguments& arguments, Session& session) {
  const std::string file = OutputName(arguments);
  const std::string policy = PolicyName(arguments, arguments.solve, session);
  Save(Require(session.client().ExportPolicy(policy, file, arguments.step.value_or(0))), arguments,
       session);
}

void Abstract(const Arguments& arguments, Session& session) {
  if (arguments.detach) session.server("--detach");
  const std::string file = OutputName(arguments);
  v1::Task task;
  *task.mutable_abstract()->mutable_options() = AbstractOptionsOf(arguments);
  task.mutable_abstract()->set_model(ModelName(arguments, session));
  if (arguments.detach) {
    session.Print(Require(session.client().CreateJob(task)));
  } else if (arguments.output.empty()) {
    session.Print(session.Run(task).abstract());
    if (arguments.server.empty())
      session.Warn({"The model ends with this command. To keep it, give an OUTPUT or --server."});
  } else {
    const std::string model = session.Run(task).abstract().model().name();
    Save(Require(session.client().ExportModel(model, file)), arguments, session);
  }
}

void Solve(const Arguments& arguments, Session& session) {
  if (arguments.detach) {
    const Client& server = session.server("--detach");
    session.Print(Require(server.CreateJob(SolveTask(arguments, session))));
  } else {
    session.Print(session.Run(SolveTask(arguments, session)).solve());
  }
}

void Simulate(const Arguments& arguments, Session& session) {
  if (arguments.detach) session.server("--detach");
  v1::Task task;
  v1::SimulateOptions& options = *task.mutable_simulate()->mutable_options() = arguments.simulate;
  options.set_seed(arguments.solve.seed());
  options.set_threads(arguments.solve.threads());
  v1::SolveOptions solve_only = arguments.solve;
  solve_only.clear_seed();
  solve_only.clear_threads();
  task.mutable_simulate()->set_policy(PolicyName(arguments, solve_only, session));
  if (arguments.detach) {
    session.Print(Require(session.client().CreateJob(task)));
  } else {
    session.Print(session.Run(task).simulate());
  }
}

void Query(const Arguments& arguments, Session& session) {
  v1::Query query;
  *query.mutable_belief() = BeliefOf(arguments);
  query.set_with_distribution(arguments.with_distribution);
  if (!arguments.report.action().empty()) {
    *query.mutable_report() = ReportOf(arguments);
  } else if (arguments.report.failed()) {
    query.mutable_belief()->set_failed(true);
  }
  const std::string policy = PolicyName(arguments, arguments.solve, session);
  session.Print(Require(session.client().QueryPolicy(policy, query)));
}

void Update(const Arguments& arguments, Session& session) {
  v1::Update update;
  *update.mutable_belief() = BeliefOf(arguments);
  *update.mutable_report() = ReportOf(arguments);
  const std::string model = ModelName(arguments, session);
  session.Print(Require(session.client().UpdateBelief(model, update)));
}

}  // namespace fettle::cli
