// The commands for many assets at once: `asset import`, `fleet` and `plan`.

#include <fmt/core.h>

#include <cstdio>

#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/flag_values.h"
#include "client/cli/phrases.h"
#include "client/cli/shared_flags.h"
#include "client/cli/subject.h"
#include "client/cli/terminal.h"

namespace fettle::cli {
namespace {

// `Task` is that of an import or of a fleet, and `Result` likewise.
template <typename Task>
void FillMembers(const Arguments& arguments, Session& session, Task& task) {
  const RecordsArguments& records = arguments.records;
  *task.mutable_read() = records.read;
  *task.mutable_labels() = PairsOf("--label", arguments.asset.labels);
  task.mutable_label_columns()->Add(records.label_columns.begin(), records.label_columns.end());
  task.set_start_column(records.start_column);
  task.set_start(records.start);
  task.set_records(RecordsName(records.table, session));
}

template <typename Result>
void Conclude(const Result& result, const Arguments& arguments, Session& session) {
  session.Print(result);
  const v1::RefusedRows& refused = result.refused();
  if (refused.count() == 0) return;
  for (const v1::RefusedRows::Row& row : refused.first()) {
    const std::string place = fmt::format("{}:{}", result.read().file_name(), row.line());
    fmt::print(stderr, "{}\n", Printable(Joined({place, row.asset_id(), row.cause()}, ": ")));
  }
  std::string cause = Count(refused.count(), "row") + " refused";
  if (!arguments.output.empty()) {
    const v1::ExportModelResponse list =
        Require(session.client().DownloadRecords(refused.records()));
    Deliver(list.files().files().at(0).content(), arguments, session);
    cause += "; see " + arguments.output;
  } else if (refused.count() > refused.first_size()) {
    cause += "; to see them all: fettle records download " + refused.records() + " -";
  }
  Refuse(cause);
}

void ImportAssets(const Arguments& arguments, Session& session) {
  CheckOutput(arguments);
  session.server();
  v1::Task task;
  v1::ImportTask& histories = *task.mutable_import_assets() = arguments.records.histories;
  *histories.mutable_columns() = arguments.records.columns;
  FillMembers(arguments, session, histories);
  if (!arguments.asset.policy.empty()) {
    histories.set_policy(PolicyName(arguments.asset.policy, arguments, arguments.solve, session));
  }
  Conclude(session.Run(task).import_assets(), arguments, session);
}

void CreateFleet(const Arguments& arguments, Session& session) {
  CheckOutput(arguments);
  session.server();
  v1::Task task;
  v1::FleetTask& fleet = *task.mutable_fleet();
  fleet.set_unit_column(arguments.records.columns.unit());
  *fleet.mutable_options() = arguments.solve;
  fleet.set_model(ModelName(arguments.subject, arguments, session));
  FillMembers(arguments, session, fleet);
  Conclude(session.Run(task).fleet(), arguments, session);
}

void PlanWork(const Arguments& arguments, Session& session) {
  CheckOutput(arguments);
  v1::PlanWorkRequest request = arguments.plan;
  *request.mutable_labels() = PairsOf("--label", arguments.asset.labels);
  if (const auto& time = arguments.asset.time) *request.mutable_as_of() = TimeOf("--as-of", *time);
  if (!request.has_max_items() && !arguments.json) request.set_max_items(kMostListed);
  request.set_with_csv(!arguments.output.empty());
  v1::Plan plan = Require(session.server().PlanWork(InUtf8(request)));
  if (Deliver(std::exchange(*plan.mutable_csv(), ""), arguments, session)) {
    session.Print(plan, request.with_csv() ? "Wrote " + arguments.output : "");
  } else {
    session.Warn(WarningsOf(plan));
  }
}

void AddMemberFlags(Command& command, Arguments& arguments, const std::string& start_help) {
  RecordsArguments& records = arguments.records;
  AddLabels(command, arguments, "Set it on every asset");
  command.Repeated("--label-column", "COLUMN", records.label_columns, "One that gives a label");
  command.Option("--start-column", "COLUMN", records.start_column, "When each unit was new");
  command.Option("--start", "TIME", records.start, start_help);
  AddOutput(command, arguments, "--refused", "Write the rows that are refused, as CSV");
}

}  // namespace

void AddImportCommand(Command& assets, Arguments& arguments) {
  v1::ImportTask& task = arguments.records.histories;
  Command& command =
      AddServerCommand(assets, "import", ImportAssets, "Log the histories in a table of records",
                       "records.csv --policy pump.yaml --label site=north");
  command.Argument("RECORDS", arguments.records.table).Required();
  command.Option("--policy", "FILE_OR_POLICY", arguments.asset.policy,
                 "For the assets that do not exist yet");
  command.Switch("--preview", task, &v1::ImportTask::set_preview, "Only say what would happen");
  AddMemberFlags(command, arguments,
                 "When all units were new, or first if of unknown age\n(default: first for "
                 "dates, and else 0)");
  command.Field("--step", "DT", task, &v1::ImportTask::set_step,
                "For times that are numbers: how much one step is\n(default: from the model)");
  command.Option("--inspection", "NAME", *task.mutable_inspection(),
                 "That gave the readings (default: the only one that can have)");
  command.Option("--renewal-action", "NAME", *task.mutable_renewal_action(),
                 "The action that a renewal is (default: from the model)");
  AddColumnFlags(command, arguments);
  command.Option("--inspection-column", "COLUMN", *task.mutable_inspection_column(),
                 "Names each row's inspection");
  command.Option("--action-column", "COLUMN", *task.mutable_action_column(), "Names what was done");
  command.Option("--failed-column", "COLUMN", *task.mutable_failed_column(), "Marks failures");
  command.Option("--sd-column", "COLUMN", *task.mutable_sd_column(), "Each reading's own sd");
  AddReadFlags(command, arguments);
  AddSolveFlags(command, arguments);
}

void AddFleetCommands(Command& program, Arguments& arguments) {
  Command& fleet = program.AddCommand(
      "fleet", CreateFleet, "Make assets from one model and a table of their parameters",
      "  fettle --server 127.0.0.1:7457 fleet pipe.yaml pipes.csv --label site=north");
  WithSubject(fleet, "FILE_OR_MODEL", arguments);
  fleet.Argument("TABLE", arguments.records.table, "A column named like a parameter sets it")
      .Required();
  fleet.Option("--unit", "COLUMN", *arguments.records.columns.mutable_unit(),
               "The assets' ids (default: found by the usual names)");
  AddMemberFlags(fleet, arguments, "The date on which all were new");
  AddReadFlags(fleet, arguments);
  AddSolveFlags(fleet, arguments);

  using Request = v1::PlanWorkRequest;
  Command& plan = program.AddCommand(
      "plan", PlanWork, "Choose the coming step's work within a budget",
      "  fettle --server 127.0.0.1:7457 plan --budget 500 --label site=north --csv plan.csv");
  plan.Field("--budget", "X", arguments.plan, &Request::set_budget,
             "The most to spend (default: no limit)");
  AddLabels(plan, arguments, "Only assets with this label");
  AddTime(plan, arguments, "--as-of", "For dated assets: at this time (default: now)");
  plan.Field("--top", "N", arguments.plan, &Request::set_max_items,
             "The most to show in each list (default: 20; all with --json)");
  AddOutput(plan, arguments, "--csv", "Write the whole plan; - prints it");
}

}  // namespace fettle::cli
