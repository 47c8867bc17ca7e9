// The commands that take a model file, or a stored model or policy in its place.

#include <string>

#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/flag_values.h"
#include "client/cli/shared_flags.h"
#include "client/cli/subject.h"

namespace fettle::cli {
namespace {

void Check(const Arguments& arguments, Session& session) {
  session.Print(SendModel(arguments.subject, arguments, session, /*validate_only=*/true));
}

void Export(const Arguments& arguments, Session& session) {
  const std::string file = OutputName(arguments);
  const std::string model = ModelName(arguments.subject, arguments, session);
  Save(Require(session.client().ExportModel(model, file)), arguments, session);
}

void Abstract(const Arguments& arguments, Session& session) {
  if (arguments.detach) session.server("--detach");
  const std::string file = OutputName(arguments);
  v1::Task task;
  *task.mutable_abstract()->mutable_options() = AbstractOptionsOf(arguments);
  task.mutable_abstract()->set_model(ModelName(arguments.subject, arguments, session));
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
    session.Print(Require(server.CreateJob(SolveTask(arguments.subject, arguments, session))));
  } else {
    session.Print(session.Run(SolveTask(arguments.subject, arguments, session)).solve());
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
  task.mutable_simulate()->set_policy(
      PolicyName(arguments.subject, arguments, solve_only, session));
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
  const std::string policy = PolicyName(arguments.subject, arguments, arguments.solve, session);
  session.Print(Require(session.client().QueryPolicy(policy, query)));
}

void Update(const Arguments& arguments, Session& session) {
  v1::Update update;
  *update.mutable_belief() = BeliefOf(arguments);
  *update.mutable_report() = ReportOf(arguments);
  const std::string model = ModelName(arguments.subject, arguments, session);
  session.Print(Require(session.client().UpdateBelief(model, update)));
}

// Returns the flag for the action, which the others need.
Flag& AddStepReportFlags(Command& command, Arguments& arguments) {
  v1::StepReport& report = arguments.report;
  command.Heading("The step since the belief");
  Flag& action = command.Option("--action", "NAME", *report.mutable_action(), "What was done");
  command
      .Option("--inspection", "NAME", *report.mutable_inspection(), "How the asset was then seen")
      .Needs("--action");
  // Always sent as text, since a grade may be named "3".
  command
      .Add(
          "--reading", "X", [&report](const std::string& text) { report.set_result(text); },
          "The number, grade, outcome or observation seen")
      .Needs("--action");
  command
      .Option("--observed", "NAME=VALUE,...", arguments.observed,
              "The variables that are always seen")
      .Needs("--action");
  command.Switch("--failed", report, &v1::StepReport::set_failed, "A failure announced itself");
  return action;
}

void AddFileCommands(Command& program, Arguments& arguments) {
  Command& check = program.AddCommand("check", Check, "Check a model file, and store nothing",
                                      "  fettle check examples/pipe.yaml");
  AddModelFlags(WithSubject(check, "FILE", arguments), arguments);

  Command& exporter = program.AddCommand("export", Export, "Write a model in another format",
                                         "  fettle export examples/valve.yaml valve.tra");
  WithSubject(exporter, "FILE_OR_MODEL", arguments);
  AddOutput(exporter, arguments, "OUTPUT",
            "Ends in .yaml, .pomdp, .tra (PRISM), .drn (Storm) or .txt\n(bmdp-tool)")
      .Required();
  AddModelFlags(exporter, arguments);

  Command& abstract = program.AddCommand(
      "abstract", Abstract, "Turn a stochastic system into an interval MDP",
      "  fettle abstract examples/parking.yaml parking.drn --cells x=20,y=20\n"
      "  fettle --server 127.0.0.1:7457 abstract examples/bearing.yaml --pieces load=20");
  AddDetachFlag(WithSubject(abstract, "FILE_OR_MODEL", arguments), arguments);
  AddOutput(abstract, arguments, "OUTPUT",
            "Also write it, as .yaml, or with listed controls .tra or .drn")
      .Excludes("--detach");
  AddModelFlags(abstract, arguments);
  abstract.Heading("Abstraction");
  abstract.Option("--cells", "NAME=N,...", arguments.cells, "By variable (default: the model's)");
  abstract.Option("--pieces", "NAME=N,...", arguments.pieces,
                  "By continuous control (default: chosen)");
  AddLimitFlags(abstract, arguments, "Then give up");
}

void AddSolveCommands(Command& program, Arguments& arguments) {
  Command& solve = program.AddCommand(
      "solve", Solve, "Find a policy and its value",
      "  fettle solve examples/laser.yaml\n"
      "  fettle solve examples/pipe.yaml --horizon 20 --time-limit 5 --json\n"
      "  fettle solve examples/valve.yaml --property 'Pminmax=? [ F<=10 \"stuck\" ]'");
  AddDetachFlag(WithSubject(solve, "FILE_OR_MODEL", arguments), arguments);
  AddSolveFlags(solve, arguments);

  Command& simulate =
      program.AddCommand("simulate", Simulate, "Measure a policy on the model as written",
                         "  fettle simulate examples/bridge.yaml --episodes 20000");
  WithSubject(simulate, "FILE_OR_POLICY", arguments);
  simulate.Field("--episodes", "N", arguments.simulate, &v1::SimulateOptions::set_episodes,
                 "How many to run (default: 10000)");
  AddDetachFlag(simulate, arguments);
  AddSolveFlags(simulate, arguments);
  simulate.Switch("--random-nature", arguments.simulate, &v1::SimulateOptions::set_random_nature,
                  "Nature picks within the bounds at random (default: as solved)");
}

void AddBeliefCommands(Command& program, Arguments& arguments) {
  Command& query = program.AddCommand(
      "query", Query, "Ask what to do next, and whether to inspect",
      "  fettle query examples/pipe.yaml --belief loss=0.3:0.1,rate=0.05:0.02\n"
      "  fettle query examples/bridge.yaml --action wait --inspection visual --reading poor\n"
      "  fettle query examples/valve.yaml --state stuck --distribution\n"
      "  fettle query examples/parking.yaml --state x=1.5,y=-2 --step 3");
  AddBeliefFlags(WithSubject(query, "FILE_OR_POLICY", arguments), arguments);
  AddStepReportFlags(query, arguments);
  AddSolveFlags(query, arguments);
  query.Switch("--distribution", arguments.with_distribution,
               "Also give the chances in the worst case");

  Command& update = program.AddCommand(
      "update", Update, "Update a belief by what was done and seen",
      "  fettle update examples/pipe.yaml --action wait --inspection ultrasonic --reading 0.12\n"
      "  fettle update examples/pipe.yaml --action wait --json |\n"
      "    fettle query examples/pipe.yaml --belief -");
  AddBeliefFlags(WithSubject(update, "FILE_OR_MODEL", arguments), arguments);
  AddStepReportFlags(update, arguments).Required();
  AddModelFlags(update, arguments);
}

}  // namespace

void AddPlanningCommands(Command& program, Arguments& arguments) {
  AddFileCommands(program, arguments);
  AddSolveCommands(program, arguments);
  AddBeliefCommands(program, arguments);
}

}  // namespace fettle::cli
