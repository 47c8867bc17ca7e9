// The commands that help to decide: `forecast`, `compare` and `report`.

#include <algorithm>

#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/flag_values.h"
#include "client/cli/shared_flags.h"
#include "client/cli/subject.h"

namespace fettle::cli {
namespace {

// The seed, the threads and the time limit serve the work that follows a solve too.
std::string PolicyToFollow(const Arguments& arguments, Session& session) {
  v1::SolveOptions solve_only = arguments.solve;
  solve_only.clear_seed();
  solve_only.clear_threads();
  solve_only.clear_time_limit();
  return PolicyName(arguments.subject, arguments, solve_only, session);
}

// "assets/{asset}", from the subject or from --asset. Empty if the command is not about one.
std::string AssetName(const Arguments& arguments, Session& session) {
  const std::string& flag = arguments.decision.asset;
  const bool is_subject = NamesAsset(arguments.subject);
  if (flag.empty() && !is_subject) return "";
  if (!flag.empty() && is_subject) Refuse("name one asset, as the subject or with --asset");
  session.server("an asset");
  if (OverridesOf(arguments).ByteSizeLong() > 0) {
    Refuse("an asset has its own model; to change the model, name a file in its place");
  }
  return is_subject ? arguments.subject : flag.starts_with("assets/") ? flag : "assets/" + flag;
}

v1::Belief StartOf(const Arguments& arguments) {
  v1::Belief belief = BeliefOf(arguments);
  if (arguments.report.failed()) belief.set_failed(true);
  return belief;
}

void RefuseBeliefBesideAsset(const v1::Belief& belief) {
  if (belief.ByteSizeLong() > 0) Refuse("an asset has its own belief, which follows from its log");
}

void Forecast(const Arguments& arguments, Session& session) {
  if (arguments.subject.empty() == arguments.decision.asset.empty()) {
    Refuse("name a model file, a policy or an asset, and only one");
  }
  v1::GetForecastRequest request;
  *request.mutable_options() = ForecastOptionsOf(arguments);
  if (const auto& time = arguments.asset.time) *request.mutable_as_of() = TimeOf("--as-of", *time);
  v1::Belief belief = StartOf(arguments);
  if (const std::string asset = AssetName(arguments, session); !asset.empty()) {
    belief.clear_step();
    RefuseBeliefBesideAsset(belief);
    if (arguments.step && request.has_as_of()) Refuse("for an asset, give --step or --as-of");
    if (arguments.step) request.set_as_of_step(*arguments.step);
    request.set_asset(asset);
  } else {
    if (belief.ByteSizeLong() > 0) *request.mutable_belief() = belief;
    if (request.options().no_action()) {
      request.set_model(ModelName(arguments.subject, arguments, session));
    } else {
      request.set_policy(PolicyToFollow(arguments, session));
    }
  }
  const v1::Forecast forecast = Require(session.client().GetForecast(InUtf8(request)));
  session.PrintAs(forecast, Render(forecast, arguments.decision.rows_every));
}

void Compare(const Arguments& arguments, Session& session) {
  if (arguments.detach) session.server("--detach");
  v1::Task task;
  *task.mutable_compare()->mutable_options() = CompareOptionsOf(arguments);
  task.mutable_compare()->set_policy(PolicyToFollow(arguments, session));
  if (arguments.detach) {
    session.Print(Require(session.client().CreateJob(task)));
  } else {
    session.Print(session.Run(task).compare());
  }
}

// With all but its policy and its records, which take time.
v1::ReportTask ReportTaskOf(const Arguments& arguments, Session& session) {
  v1::ReportTask report = arguments.decision.report;
  *report.mutable_axes() = ItemsOf(arguments.decision.axes);
  *report.mutable_compare() = CompareOptionsOf(arguments);
  *report.mutable_forecast() = ForecastOptionsOf(arguments);
  report.mutable_forecast()->clear_episodes();
  if (const auto& time = arguments.asset.time) *report.mutable_as_of() = TimeOf("--as-of", *time);
  const v1::Belief belief = StartOf(arguments);
  if (belief.ByteSizeLong() > 0) *report.mutable_belief() = belief;
  if (const std::string asset = AssetName(arguments, session); !asset.empty()) {
    RefuseBeliefBesideAsset(belief);
    report.set_asset(asset);
  }
  if (arguments.decision.with_fleet || report.has_fleet() || !arguments.asset.labels.empty()) {
    session.server("a fleet");
    *report.mutable_fleet()->mutable_labels() = PairsOf("--label", arguments.asset.labels);
  }
  const RecordsArguments& records = arguments.records;
  if (!records.table.empty()) {
    *report.mutable_fit() = FitTaskOf(arguments);
  } else if (records.ratings || records.fit.ByteSizeLong() + records.columns.ByteSizeLong() +
                                        records.read.ByteSizeLong() >
                                    0) {
    Refuse("the flags of a fit need --records");
  }
  return report;
}

void Report(const Arguments& arguments, Session& session) {
  Arguments to_file = arguments;
  if (to_file.output.empty()) to_file.output = "report.html";
  CheckOutput(to_file);
  v1::Task task;
  v1::ReportTask& report = *task.mutable_report() = ReportTaskOf(arguments, session);
  if (report.has_fit()) {
    report.mutable_fit()->set_records(RecordsName(arguments.records.table, session));
  }
  if (!arguments.subject.empty() && !NamesAsset(arguments.subject)) {
    report.set_policy(PolicyToFollow(arguments, session));
  } else if (!report.has_asset() && !report.has_fit() && !report.has_fleet()) {
    Refuse("name a model file or a policy, or give --asset, --records or --fleet");
  }
  ReportPage page = Require(session.client().TakePage(session.Run(task).report()));
  if (Deliver(std::move(page.html), to_file, session)) {
    session.Print(page.result, "Wrote " + to_file.output + ": " + Listed(page.result.sections()));
  } else {
    session.Warn(WarningsOf(page.result));
  }
}

void AddStartFlags(Command& command, Arguments& arguments) {
  AddBeliefFlags(command, arguments);
  command.Switch("--failed", arguments.report, &v1::StepReport::set_failed,
                 "A failure has announced itself");
  command.Option("--asset", "ID", arguments.decision.asset, "In place of a belief: its log");
  AddTime(command, arguments, "--as-of",
          "The belief's time, which gives dates (for an asset: now)");
}

void AddOutlookFlags(Command& command, DecisionArguments& decision) {
  command.Heading("The forecast");
  command.Switch("--no-action", decision.no_action, "Do nothing (default: follow the policy)");
  command
      .Option("--for", "SPAN", decision.length,
              "A number of steps, or a length such as 10y\n(default: as long as it would last)")
      .Alias("--steps");
}

void AddOwnRuleFlags(Command& command, DecisionArguments& decision) {
  v1::MaintenanceRule& rule = decision.own_rule;
  command.Heading("Your own rule; a SPAN is a number of steps, or a length such as 5y");
  command.Option("--age", "SPAN", decision.age, "Act at this age");
  command.Option("--every", "SPAN", decision.period, "Inspect this often");
  command.Option("--first", "SPAN", decision.first_inspection,
                 "The age at the first inspection (default: --every)");
  // Always sent as text, since a grade may be named "3".
  command.Add(
      "--threshold", "X", [&rule](const std::string& text) { rule.set_result(text); },
      "Act on this reading or grade, or a worse one");
  command.Option("--inspection", "NAME", *rule.mutable_inspection(),
                 "(default: the only one that can show the threshold)");
  command.Option("--action", "NAME", *rule.mutable_action(),
                 "(default: the only one that renews the asset)");
}

void AddForecastCommand(Command& program, Arguments& arguments) {
  DecisionArguments& decision = arguments.decision;
  Command& command = program.AddCommand(
      "forecast", Forecast, "Say what lies ahead: condition, failure, inspections and spend",
      "  fettle forecast examples/pipe.yaml --belief loss=0.3:0.1,rate=0.05:0.02 --for 20y\n"
      "  fettle forecast examples/laser.yaml --no-action\n"
      "  fettle --server 127.0.0.1:7457 forecast assets/P-101");
  command.Argument("SUBJECT", arguments.subject, "A model file, a policy, or assets/ID");
  AddOutlookFlags(command, decision);
  command.Option("--levels", "P,...", decision.levels,
                 "Of the quantiles (default: 0.05,0.25,0.5,0.75,0.95)");
  command.Option("--every", "N", decision.rows_every, "Print every Nth step (default: about 12)");
  command.Option("--episodes", "N", decision.episodes, "How many to simulate (default: chosen)");
  AddStartFlags(command, arguments);
  AddPomdpSolveFlags(command, arguments);
}

void AddCompareCommand(Command& program, Arguments& arguments) {
  Command& command = program.AddCommand(
      "compare", Compare, "Measure a policy beside the usual rules, and your own",
      "  fettle compare examples/laser.yaml\n"
      "  fettle compare examples/laser.yaml --every 1000h --threshold 8");
  WithSubject(command, "FILE_OR_POLICY", arguments);
  command.Option("--episodes", "N", arguments.decision.episodes,
                 "For each strategy (default: enough for about 1%)");
  AddDetachFlag(command, arguments);
  AddOwnRuleFlags(command, arguments.decision);
  AddPomdpSolveFlags(command, arguments);
}

}  // namespace

void AddDecisionCommands(Command& program, Arguments& arguments) {
  AddForecastCommand(program, arguments);
  AddCompareCommand(program, arguments);
}

void AddReportCommand(Command& program, Arguments& arguments) {
  DecisionArguments& decision = arguments.decision;
  Command& command = program.AddCommand(
      "report", Report, "Write one HTML page with the fit, the policy, the forecast and the plan",
      "  fettle report examples/laser.yaml -o laser.html\n"
      "  fettle --server 127.0.0.1:7457 report --asset P-101 --records records.csv --budget 500");
  command.Argument("SUBJECT", arguments.subject, "A model file, a policy, or assets/ID");
  AddOutput(command, arguments, "--output", "The page; - prints it (default: report.html)")
      .Alias("-o");
  command.Option("--title", "TEXT", *decision.report.mutable_title(),
                 "Its heading (default: from the model's name)");
  command.Option("--axes", "NAME,...", decision.axes,
                 "One or two variables for the policy's map (default: chosen)");
  command.Option("--records", "RECORDS", arguments.records.table, "Also fit and draw these");
  command.Option("--episodes", "N", decision.episodes, "For the comparison (default: chosen)");
  command.Heading("The fleet's plan; any of these adds it");
  command.Switch("--fleet", decision.with_fleet, "Of every asset");
  AddLabels(command, arguments, "Only of assets with this label");
  const auto set_budget = [&decision](const std::string& text) {
    double budget = 0;
    Read("--budget", text, budget);
    decision.report.mutable_fleet()->set_budget(budget);
  };
  command.Add("--budget", "X", set_budget, "The most to spend (default: no limit)");
  AddStartFlags(command, arguments);
  AddOutlookFlags(command, decision);
  AddOwnRuleFlags(command, decision);
  AddFitFlags(command, arguments);
  command.Option("--fit-step", "DT", *arguments.records.fit.mutable_step(),
                 "The --step of the fit");
  AddSolveFlags(command, arguments);
}

}  // namespace fettle::cli
