// `fettle fit`, and the commands of `fettle records`.

#include <algorithm>

#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/flag_values.h"
#include "client/cli/phrases.h"
#include "client/cli/shared_flags.h"
#include "client/cli/subject.h"

namespace fettle::cli {
namespace {

std::string NextStep(const v1::FitResult& fit, const Arguments& arguments) {
  Phrases flags;
  for (std::string blank : fit.blanks()) {
    std::ranges::replace(blank, '_', '-');
    flags.push_back("--" + blank);
  }
  if (arguments.output.empty()) {
    if (!arguments.server.empty() && fit.has_model()) return "Stored " + fit.model().name();
    return "To write the model, add " + Joined({"-o MODEL.yaml", Joined(flags)});
  }
  const std::string wrote = "Wrote " + arguments.output + ". ";
  if (flags.empty()) return wrote + "Next: fettle solve " + arguments.output;
  return wrote + "Fill in " + Listed(fit.blanks()) + " there, or fit with " + Joined(flags);
}

void Fit(const Arguments& arguments, Session& session) {
  CheckOutput(arguments);
  v1::Task task;
  *task.mutable_fit() = FitTaskOf(arguments);
  task.mutable_fit()->set_records(RecordsName(arguments.subject, session));
  const v1::FitResult result = session.Run(task).fit();
  if (Deliver(result.model_file(), arguments, session)) {
    session.Print(result, NextStep(result, arguments));
  } else {
    session.Warn(WarningsOf(result));
  }
}

void UploadRecords(const Arguments& arguments, Session& session) {
  session.server();
  session.Print(SendRecords(arguments.subject, session));
}

void ListRecords(const Arguments& /*arguments*/, Session& session) {
  session.Print(Require(session.server().ListRecords()));
}

void ShowRecords(const Arguments& arguments, Session& session) {
  session.Print(Require(session.server().GetRecords(arguments.subject)));
}

void DownloadRecords(const Arguments& arguments, Session& session) {
  CheckOutput(arguments);
  SaveOne(Require(session.server().DownloadRecords(arguments.subject)), arguments, session);
}

void DeleteRecords(const Arguments& arguments, Session& session) {
  Require(session.server().DeleteRecords(arguments.subject));
  session.Print(google::protobuf::Empty());
}

void AddWearFlags(Command& command, RecordsArguments& records) {
  using Options = v1::FitOptions;
  Options& options = records.fit;
  command.Heading("The wear");
  command
      .Option("--form", "FORM", *options.mutable_form(),
              "drift, random-rate or power-law; ratings or interval-ratings\n(default: the one "
              "that best forecasts units left out)")
      .Suggest({"drift", "random-rate", "power-law", "ratings", "interval-ratings"});
  command.Field("--gauge-sd", "X", options, &Options::set_gauge_sd,
                "The gauge's error, which may be 0 (default: estimated)");
  command.Field("--start", "X", options, &Options::set_start,
                "The value of every new unit (default: from the records)");
  command.Option("--ratings", "BEST,...,WORST", records.ratings,
                 "Every rating, in order (default: inferred)");
  command
      .Option("--clock", "CLOCK", *options.mutable_clock(),
              "age, if every unit was new at time 0 or at its first\ndate, or calendar (default: "
              "from the times)")
      .Suggest({"age", "calendar"});
  command.Option("--time-unit", "UNIT", *options.mutable_time_unit(),
                 "Such as hours or 1000h (default: from the header)");
  command.Option("--value-unit", "UNIT", *options.mutable_value_unit(),
                 "Such as mm (default: from the header)");
  command.Field("--confidence", "X", options, &Options::set_confidence,
                "The level of the intervals (default: 0.95)");
  command.Switch("--as-estimated", options, &Options::set_as_estimated,
                 "Do not widen the model for the estimates' uncertainty");
  command.Option("--limit", "X", *options.mutable_limit(),
                 "The value past which, or the rating at which, a unit has failed");
}

void AddWrittenModelFlags(Command& command, v1::FitOptions& options) {
  using Options = v1::FitOptions;
  command.Heading("The model that is written");
  command.Field("--inspection-cost", "X", options, &Options::set_inspection_cost,
                "Of one inspection");
  command.Field("--renewal-cost", "X", options, &Options::set_renewal_cost, "Of one renewal");
  command.Field("--failure-cost", "X", options, &Options::set_failure_cost,
                "Of a failure, besides the renewal; if hidden, at every step");
  command.Switch("--hidden-failure", options, &Options::set_hidden_failure,
                 "Only an inspection can show a failure");
  command.Option("--step", "DT", *options.mutable_step(),
                 "In the time column's unit, or a length such as 30d\n(default: from the records)");
  command.Field("--discount", "X", options, &Options::set_discount,
                "For each step (default: to look about two lives ahead)");
  command.Option("--name", "NAME", *options.mutable_name(), "(default: that of the records)");
}

}  // namespace

void AddFitFlags(Command& command, Arguments& arguments) {
  AddColumnFlags(command, arguments);
  AddReadFlags(command, arguments);
  AddWearFlags(command, arguments.records);
}

void AddFitCommand(Command& program, Arguments& arguments) {
  Command& command = program.AddCommand(
      "fit", Fit, "Estimate wear from inspection records, and write a model",
      "  fettle fit records.csv\n"
      "  fettle fit records.csv --unit pump --time date --value play -o pump.yaml \\\n"
      "    --limit 2.5 --inspection-cost 80 --renewal-cost 4000 --failure-cost 60000");
  WithSubject(command, "RECORDS", arguments);
  AddOutput(command, arguments, "--output", "Write the model file; - prints it").Alias("-o");
  AddFitFlags(command, arguments);
  AddWrittenModelFlags(command, arguments.records.fit);
  command.Heading("Limits");
  AddLimitFlags(command, arguments, "Then give up");
}

void AddRecordsCommands(Command& program, Arguments& arguments) {
  const std::string name = "records/5f0c1e7a9b32";
  Command& group = program.AddGroup("records", "The tables that a daemon keeps for a week");
  WithSubject(
      AddServerCommand(group, "upload", UploadRecords,
                       "Store a table, for fits, imports and fleets to name", "records.csv"),
      "FILE", arguments);
  AddServerCommand(group, "list", ListRecords, "List the tables");
  WithSubject(AddServerCommand(group, "show", ShowRecords, "Show a table's size and age", name),
              "NAME", arguments);
  Command& download =
      AddServerCommand(group, "download", DownloadRecords, "Fetch a table", name + " copy.csv");
  AddOutput(WithSubject(download, "NAME", arguments), arguments, "OUTPUT", "- prints it")
      .Required();
  WithSubject(AddServerCommand(group, "delete", DeleteRecords, "Delete a table", name), "NAME",
              arguments);
}

}  // namespace fettle::cli
