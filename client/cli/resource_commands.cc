// The commands that list, show and delete what a daemon holds.

#include <algorithm>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/shared_flags.h"
#include "client/cli/subject.h"

namespace fettle::cli {
namespace {

template <typename Resources>
void SortOldestFirst(Resources& resources) {
  const auto time = [](const auto* resource) {
    return std::pair(resource->create_time().seconds(), resource->create_time().nanos());
  };
  std::sort(resources.pointer_begin(), resources.pointer_end(),
            [&](const auto* a, const auto* b) { return time(a) < time(b); });
}

void CreateModel(const Arguments& arguments, Session& session) {
  session.server();
  session.Print(SendModel(arguments.subject, arguments, session, /*validate_only=*/false));
}

void ExportPolicy(const Arguments& arguments, Session& session) {
  const std::string file = OutputName(arguments);
  const std::string policy = PolicyName(arguments.subject, arguments, arguments.solve, session);
  Save(Require(session.client().ExportPolicy(policy, file, arguments.step.value_or(0))), arguments,
       session);
}

void ListModels(const Arguments& /*arguments*/, Session& session) {
  v1::ListModelsResponse list = Require(session.server().ListModels());
  SortOldestFirst(*list.mutable_models());
  session.Print(list);
}

void ShowModel(const Arguments& arguments, Session& session) {
  session.Print(Require(session.server().GetModel(arguments.subject)));
}

void DeleteModel(const Arguments& arguments, Session& session) {
  Require(session.server().DeleteModel(arguments.subject, arguments.force));
  session.Print(google::protobuf::Empty());
}

void ListPolicies(const Arguments& arguments, Session& session) {
  v1::ListPoliciesResponse list = Require(session.server().ListPolicies(arguments.subject));
  SortOldestFirst(*list.mutable_policies());
  session.Print(list);
}

void ShowPolicy(const Arguments& arguments, Session& session) {
  session.Print(Require(session.server().GetPolicy(arguments.subject)));
}

void DeletePolicy(const Arguments& arguments, Session& session) {
  Require(session.server().DeletePolicy(arguments.subject));
  session.Print(google::protobuf::Empty());
}

void ListJobs(const Arguments& /*arguments*/, Session& session) {
  v1::ListJobsResponse list = Require(session.server().ListJobs());
  SortOldestFirst(*list.mutable_jobs());
  session.Print(list);
}

void ShowJob(const Arguments& arguments, Session& session) {
  session.Print(Require(session.server().GetJob(arguments.subject)));
}

void WatchJob(const Arguments& arguments, Session& session) {
  session.server();
  const v1::Job job = session.Watch(arguments.subject);
  session.Print(job);
  if (job.state() != v1::Job::STATE_SUCCEEDED) {
    throw Failure(absl::AbortedError(job.name() + " did not succeed"));
  }
}

void CancelJob(const Arguments& arguments, Session& session) {
  session.Print(Require(session.server().CancelJob(arguments.subject)));
}

void DeleteJob(const Arguments& arguments, Session& session) {
  Require(session.server().DeleteJob(arguments.subject));
  session.Print(google::protobuf::Empty());
}

// `example` is the name of a resource, or of a file.
Command& AddNamed(Command& group, const std::string& name, Action action, const std::string& help,
                  const std::string& example, Arguments& arguments) {
  return WithSubject(AddServerCommand(group, name, action, help, example),
                     example.find('.') == std::string::npos ? "NAME" : "FILE", arguments);
}

void AddModelCommands(Command& group, Arguments& arguments) {
  const std::string name = "models/pipe-wall-5f0c1e7a9b32";
  AddModelFlags(
      AddNamed(group, "create", CreateModel, "Store a model", "examples/pipe.yaml", arguments),
      arguments);
  AddServerCommand(group, "list", ListModels, "List the models");
  AddNamed(group, "show", ShowModel, "Show a model; --json has its definition", name, arguments);
  AddNamed(group, "delete", DeleteModel, "Delete a model", name, arguments)
      .Switch("--force", arguments.force, "Delete its policies too");
}

void AddPolicyCommands(Command& group, Arguments& arguments) {
  const std::string name = "models/pipe-wall-5f0c1e7a9b32/policies/8d41c07be2a6";
  AddServerCommand(group, "list", ListPolicies, "List the policies")
      .Argument("MODEL", arguments.subject, "Only this model's");
  AddNamed(group, "show", ShowPolicy, "Show how a policy was made", name, arguments);
  AddNamed(group, "delete", DeletePolicy, "Delete a policy", name, arguments);

  Command& exporter =
      group.AddCommand("export", ExportPolicy, "Write a policy as a file, solving first if need be",
                       "  fettle policy export examples/parking.yaml parking.csv --step 3");
  WithSubject(exporter, "FILE_OR_POLICY", arguments);
  AddOutput(exporter, arguments, "OUTPUT",
            "For a system, ends in .csv; for a discrete POMDP, in .policy\n(SARSOP), .alpha "
            "(pomdp-solve) or .dot")
      .Required();
  exporter.Option("--step", "N", arguments.step, "With a horizon: the step to write (default: 0)");
  AddSolveFlags(exporter, arguments);
}

void AddJobCommands(Command& group, Arguments& arguments) {
  const std::string name = "jobs/8d41c07be2a6";
  AddServerCommand(group, "list", ListJobs, "List the jobs");
  AddNamed(group, "show", ShowJob, "Show a job as it stands", name, arguments);
  AddNamed(group, "watch", WatchJob, "Wait for a job to end", name, arguments);
  AddNamed(group, "cancel", CancelJob, "Stop a job, keeping its best so far", name, arguments);
  AddNamed(group, "delete", DeleteJob, "Forget a job that has ended", name, arguments);
}

}  // namespace

void AddResourceCommands(Command& program, Arguments& arguments) {
  AddModelCommands(program.AddGroup("model", "The models that a daemon holds"), arguments);
  AddPolicyCommands(program.AddGroup("policy", "The policies that a daemon holds"), arguments);
  AddJobCommands(program.AddGroup("job", "A daemon's solves and other long work"), arguments);
}

}  // namespace fettle::cli
