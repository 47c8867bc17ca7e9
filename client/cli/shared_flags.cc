#include "client/cli/shared_flags.h"

namespace fettle::cli {

Command& AddServerCommand(Command& group, const std::string& name, Action action,
                          const std::string& help, const std::string& example) {
  return group.AddCommand(
      name, action, help,
      "  fettle --server 127.0.0.1:7457 " + group.name + " " + name + " " + example);
}

Command& WithSubject(Command& command, const std::string& name, Arguments& arguments) {
  command.Argument(name, arguments.subject).Required();
  return command;
}

void AddModelFlags(Command& command, Arguments& arguments) {
  using Overrides = v1::ModelOverrides;
  Overrides& overrides = arguments.overrides;
  command.Heading("Changes to the model");
  command.Repeated("--set", "NAME=X", arguments.settings, "Replace a parameter");
  command.Field("--horizon", "N", overrides, &Overrides::set_horizon,
                "Plan for this many decisions");
  command.Field("--discount", "X", overrides, &Overrides::set_discount,
                "The weight of each step against the one before");
  command.Add(
      "--idle", "ACTION", [&overrides](const std::string& name) { overrides.set_idle(name); },
      "The action of a step for which an asset reports none");
  command.Switch("--without-rules", overrides, &Overrides::set_without_rules,
                 "Drop the model's hard rules");
}

void AddLimitFlags(Command& command, Arguments& arguments, const std::string& then) {
  using Options = v1::SolveOptions;
  command.Field("--time-limit", "SECONDS", arguments.solve, &Options::set_time_limit,
                then + " (default: 60)");
  command.Field("--memory-limit", "MB", arguments.solve, &Options::set_memory_limit,
                "Likewise (default: half of the memory)");
  command.Field("--threads", "N", arguments.solve, &Options::set_threads,
                "The most to use (default: every core)");
}

void AddPomdpSolveFlags(Command& command, Arguments& arguments) {
  using Options = v1::SolveOptions;
  Options& options = arguments.solve;
  AddModelFlags(command, arguments);
  command.Heading("Solver");
  command
      .Option("--method", "NAME", *options.mutable_method(),
              "lattice or mixture; for an interval MDP, reference; for a\nsystem, convolution or "
              "intervals (default: chosen for you)")
      .Suggest({"lattice", "mixture", "reference", "convolution", "intervals"});
  command.Field(
      "--gap", "X", options, &Options::set_gap,
      "Stop at this accuracy, relative to the value\n(default: 0.001; for an interval MDP, "
      "1e-6; for a system's\ncost, 0.05). For a system's chance, the mean gap (default: 0.1)");
  AddLimitFlags(command, arguments, "Then take the best policy so far");
  command.Field("--seed", "N", options, &Options::set_seed,
                "The same seed gives the same policy (default: 0)");
}

void AddSolveFlags(Command& command, Arguments& arguments) {
  using Options = v1::SolveOptions;
  Options& options = arguments.solve;
  AddPomdpSolveFlags(command, arguments);
  command.Heading("Interval MDPs");
  command.Option("--property", "TEXT", *options.mutable_property(),
                 "What to solve for, in PRISM's syntax (default: the first in a\n.pctl beside "
                 "the model, or else its total cost or reward)");
  command.Switch("--optimistic", options, &Options::set_optimistic,
                 "Nature helps the planner (default: it opposes)");
}

void AddColumnFlags(Command& command, Arguments& arguments) {
  v1::HistoryColumns& columns = arguments.records.columns;
  command.Heading("Columns, by their headers (default: found by the usual names)");
  command.Option("--unit", "COLUMN", *columns.mutable_unit(),
                 "Which unit a row is of; several as Tag,CML");
  command.Option("--time", "COLUMN", *columns.mutable_time(), "Dates or numbers");
  command.Option("--value", "COLUMN", *columns.mutable_value(), "The reading or the rating");
  command.Option("--renewal", "COLUMN", *columns.mutable_renewal(), "Marks renewals; or none");
  command
      .Option("--renewal-reading", "WHEN", *columns.mutable_renewal_reading(),
              "Such a row was read before or after the renewal")
      .Suggest({"before", "after"});
}

void AddReadFlags(Command& command, Arguments& arguments) {
  v1::ReadOptions& read = arguments.records.read;
  command.Heading("How the table is written (default: found from the file)");
  command
      .Option("--separator", "NAME", *read.mutable_separator(),
              "comma, semicolon, tab, bar or space")
      .Suggest({"comma", "semicolon", "tab", "bar", "space"});
  command.Option("--decimal", "MARK", *read.mutable_decimal(), "point or comma")
      .Suggest({"point", "comma"});
  command
      .Option("--date-order", "ORDER", *read.mutable_date_order(),
              "day-first, month-first or year-first")
      .Suggest({"day-first", "month-first", "year-first"});
  command.Field("--header-line", "N", read, &v1::ReadOptions::set_header_line,
                "The line that names the columns");
}

void AddDistributionFlags(Command& command, Arguments& arguments) {
  command.Heading("What is known");
  command.Option("--belief", "BELIEF", arguments.belief,
                 "NAME=MEAN:SD,... or RATING=CHANCE,... or an earlier answer's JSON,\nas @FILE "
                 "or - for standard input (default: the first belief)");
  command
      .Option("--state", "STATE", arguments.state,
              "A state or rating known for sure, by name or number; for a\nsystem, NAME=X,...")
      .Excludes("--belief");
}

void AddBeliefFlags(Command& command, Arguments& arguments) {
  AddDistributionFlags(command, arguments);
  command.Option("--step", "N", arguments.step, "How many moves lie behind the belief");
  command.Option("--steps-since-inspection", "N", arguments.steps_since_inspection,
                 "Under a rule on inspections: the moves since the last");
  command.Option("--ordered", "ACTION", arguments.ordered,
                 "Under a lead time: the action that is on order");
  command.Option("--due-in", "N", arguments.due_in,
                 "The moves before that action is due (default: 0, the next)");
}

void AddDetachFlag(Command& command, Arguments& arguments) {
  command.Switch("--detach", arguments.detach, "Leave the job running on --server, and print it");
}

Flag& AddOutput(Command& command, Arguments& arguments, const std::string& name,
                const std::string& help) {
  Flag& output = command.Option(name, name.starts_with('-') ? "FILE" : "", arguments.output, help);
  command.Switch("--force", arguments.force, "Replace files that exist");
  return output;
}

void AddLabels(Command& command, Arguments& arguments, const std::string& help) {
  command.Repeated("--label", "KEY=VALUE", arguments.asset.labels, help);
}

Flag& AddTime(Command& command, Arguments& arguments, const std::string& flag,
              const std::string& help) {
  return command.Option(flag, "TIME", arguments.asset.time, help);
}

}  // namespace fettle::cli
