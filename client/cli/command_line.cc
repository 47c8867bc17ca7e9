#include "client/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <string>

#include "client/cli/failure.h"

namespace fettle::cli {
namespace {

// The parser would take "010" for eight.
std::string WithoutLeadingZeros(std::string number) {
  while (number.size() > 1 && number[0] == '0' && number[1] >= '0' && number[1] <= '9')
    number.erase(0, 1);
  return number;
}

class Grammar {
 public:
  explicit Grammar(Arguments& arguments)
      : app_("Plans the maintenance and inspection of assets whose condition is partly known.",
             "fettle"),
        arguments_(arguments) {
    app_.set_version_flag("--version", "fettle " FETTLE_VERSION);
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(28);
    AddGlobalFlags(app_);
    AddPlanningCommands();
    AddModelCommands();
    AddPolicyCommands();
    AddJobCommands();
    AddAssetCommands();
    app_.footer(
        "Examples:\n"
        "  fettle solve examples/bridge.yaml\n"
        "  fettle query examples/bridge.yaml --belief loss=0.6:0.1\n"
        "  fettle --server 127.0.0.1:7457 policy list\n\n"
        "Exit status: 0 done, 2 input refused, 1 anything else.\n"
        "Run 'fettle COMMAND --help' for a command's flags.");
  }

  std::variant<Command, int> Parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kExitDone : kExitRefused;
    }
    if (chosen_ != nullptr) return chosen_;
    std::cerr << app_.help();
    return kExitRefused;
  }

 private:
  // A flag that sets a field of a request, so that a flag left out leaves the field unset.
  template <typename Message, typename Value>
  static CLI::Option* AddField(CLI::App& command, const std::string& flag, const std::string& type,
                               Message& message, void (Message::*set)(Value),
                               const std::string& help) {
    const auto store = [&message, set](const Value& value) { (message.*set)(value); };
    return command.add_option_function<Value>(flag, store, help)
        ->type_name(type)
        ->transform(WithoutLeadingZeros);
  }

  void AddGlobalFlags(CLI::App& command) {
    CLI::Option* server =
        command
            .add_option("--server", arguments_.server, "The daemon to use (default: a private one)")
            ->type_name("HOST:PORT");
    if (&command == &app_) server->envname("FETTLE_SERVER");
    command.add_flag("--json", arguments_.json, "Print one JSON object");
    AddConnectionFlags(command);
  }

  // Every command takes them, but only the first page of help lists them.
  void AddConnectionFlags(CLI::App& command) {
    ClientOptions& options = arguments_.connection;
    const auto place = [&](CLI::Option* flag, const std::string& variable) {
      flag->group(&command == &app_ ? "Connection to --server" : "");
      if (&command == &app_) flag->envname(variable);
    };
    const auto add_file = [&](const char* flag, std::string& path, const char* variable,
                              const char* help) {
      place(command.add_option(flag, path, help)->type_name("FILE"), variable);
    };
    place(command.add_flag("--tls", options.tls, "Use TLS, trusting the system's roots"),
          "FETTLE_TLS");
    add_file("--tls-ca", options.tls_ca, "FETTLE_TLS_CA", "Use TLS, trusting this certificate");
    add_file("--tls-cert", options.tls_cert, "FETTLE_TLS_CERT", "Your certificate, for mutual TLS");
    add_file("--tls-key", options.tls_key, "FETTLE_TLS_KEY", "Its key");
    add_file("--token-file", options.token_file, "FETTLE_TOKEN_FILE",
             "Holds your token (default: the token in FETTLE_TOKEN)");
  }

  CLI::App& AddGroup(const std::string& name, const std::string& help) {
    CLI::App& group = *app_.add_subcommand(name, help)->require_subcommand(0, 1);
    AddGlobalFlags(group);
    return group;
  }

  // `subject` names the command's one required argument, if it has one.
  CLI::App& AddCommand(CLI::App& parent, const std::string& name, Command run,
                       const std::string& help, const std::string& subject,
                       const std::string& examples) {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.callback([this, run] { chosen_ = run; });
    command.footer("Examples:\n" + examples);
    if (!subject.empty())
      command.add_option(subject, arguments_.subject)->required()->type_name("");
    AddGlobalFlags(command);
    return command;
  }

  void AddModelFlags(CLI::App& command) {
    using Overrides = v1::ModelOverrides;
    command.option_defaults()->group("Changes to the model");
    command.add_option("--set", arguments_.settings, "Replace a parameter; may be repeated")
        ->type_name("NAME=X")
        ->allow_extra_args(false);
    AddField(command, "--horizon", "N", arguments_.overrides, &Overrides::set_horizon,
             "Plan for this many decisions");
    AddField(command, "--discount", "X", arguments_.overrides, &Overrides::set_discount,
             "The weight of each step against the one before");
    command
        .add_option_function<std::string>(
            "--idle", [this](const std::string& name) { arguments_.overrides.set_idle(name); },
            "The action of a step for which an asset reports none")
        ->type_name("ACTION");
  }

  void AddLimitFlags(CLI::App& command, const std::string& then) {
    using Options = v1::SolveOptions;
    Options& options = arguments_.solve;
    AddField(command, "--time-limit", "SECONDS", options, &Options::set_time_limit,
             then + " (default: 60)");
    AddField(command, "--memory-limit", "MB", options, &Options::set_memory_limit,
             "Likewise (default: half of the memory)");
    AddField(command, "--threads", "N", options, &Options::set_threads,
             "The most to use (default: every core)");
  }

  void AddSolveFlags(CLI::App& command) {
    using Options = v1::SolveOptions;
    Options& options = arguments_.solve;
    AddModelFlags(command);
    command.option_defaults()->group("Solver");
    command
        .add_option("--method", *options.mutable_method(),
                    "lattice or mixture; for an interval MDP, reference; for a\nsystem, "
                    "convolution or intervals "
                    "(default: chosen for you)")
        ->type_name("NAME");
    AddField(
        command, "--gap", "X", options, &Options::set_gap,
        "Stop at this accuracy, relative to the value\n(default: 0.001; for an interval MDP, "
        "1e-6; for a system's\ncost, 0.05). For a system's chance, the mean gap (default: 0.1)");
    AddLimitFlags(command, "Then take the best policy so far");
    AddField(command, "--seed", "N", options, &Options::set_seed,
             "The same seed gives the same policy (default: 0)");
    command.option_defaults()->group("Interval MDPs");
    command
        .add_option("--property", *options.mutable_property(),
                    "What to solve for, in PRISM's syntax (default: the first in a\n.pctl beside "
                    "the model, or else its total cost or reward)")
        ->type_name("TEXT");
    command.add_flag_callback(
        "--optimistic", [&options] { options.set_optimistic(true); },
        "Nature helps the planner (default: it opposes)");
  }

  void AddDistributionFlags(CLI::App& command) {
    command.option_defaults()->group("What is known");
    command
        .add_option("--belief", arguments_.belief,
                    "NAME=MEAN:SD,... or RATING=CHANCE,... or an earlier answer's JSON,\nas @FILE "
                    "or - for standard input (default: the first belief)")
        ->type_name("BELIEF");
    command
        .add_option(
            "--state", arguments_.state,
            "A state or rating known for sure, by name or number; for a\nsystem, NAME=X,...")
        ->type_name("STATE")
        ->excludes("--belief");
  }

  void AddBeliefFlags(CLI::App& command) {
    AddDistributionFlags(command);
    AddStep(command, "How many moves lie behind the belief");
  }

  // Returns the flag for the action, which the others need.
  CLI::Option* AddReportFlags(CLI::App& command) {
    v1::StepReport& report = arguments_.report;
    command.option_defaults()->group("The step since the belief");
    CLI::Option* action = command.add_option("--action", *report.mutable_action(), "What was done")
                              ->type_name("NAME");
    command.add_option("--inspection", *report.mutable_inspection(), "How the asset was then seen")
        ->type_name("NAME")
        ->needs(action);
    // Always sent as text, since a grade may be named "3".
    command
        .add_option_function<std::string>(
            "--reading", [&report](const std::string& text) { report.set_result(text); },
            "The number, grade, outcome or observation seen")
        ->type_name("X")
        ->needs(action);
    command.add_option("--observed", arguments_.observed, "The variables that are always seen")
        ->type_name("NAME=VALUE,...")
        ->needs(action);
    command.add_flag_callback(
        "--failed", [&report] { report.set_failed(true); }, "A failure announced itself");
    return action;
  }

  void AddDetachFlag(CLI::App& command) {
    command.add_flag("--detach", arguments_.detach,
                     "Leave the job running on --server, and print it");
  }

  CLI::Option* AddOutput(CLI::App& command, const std::string& help) {
    command.add_flag("--force", arguments_.force, "Replace files that exist");
    return command.add_option("OUTPUT", arguments_.output, help)->type_name("");
  }

  void AddAbstractCommand() {
    CLI::App& command = AddCommand(
        app_, "abstract", Abstract, "Turn a stochastic system into an interval MDP",
        "FILE_OR_MODEL",
        "  fettle abstract examples/parking.yaml parking.drn --cells x=20,y=20\n"
        "  fettle --server 127.0.0.1:7457 abstract examples/bearing.yaml --pieces load=20");
    AddDetachFlag(command);
    AddOutput(command, "Also write it, as .yaml, or with listed controls .tra or .drn")
        ->excludes("--detach");
    AddModelFlags(command);
    command.option_defaults()->group("Abstraction");
    command.add_option("--cells", arguments_.cells, "By variable (default: the model's)")
        ->type_name("NAME=N,...");
    command.add_option("--pieces", arguments_.pieces, "By continuous control (default: chosen)")
        ->type_name("NAME=N,...");
    AddLimitFlags(command, "Then give up");
  }

  void AddPlanningCommands() {
    AddModelFlags(AddCommand(app_, "check", Check, "Check a model file, and store nothing", "FILE",
                             "  fettle check examples/pipe.yaml"));

    CLI::App& exporter =
        AddCommand(app_, "export", Export, "Write a model in another format", "FILE_OR_MODEL",
                   "  fettle export examples/valve.yaml valve.tra");
    AddOutput(exporter, "Ends in .yaml, .pomdp, .tra (PRISM), .drn (Storm) or .txt\n(bmdp-tool)")
        ->required();
    AddModelFlags(exporter);
    AddAbstractCommand();

    CLI::App& solve =
        AddCommand(app_, "solve", Solve, "Find a policy and its value", "FILE_OR_MODEL",
                   "  fettle solve examples/laser.yaml\n"
                   "  fettle solve examples/pipe.yaml --horizon 20 --time-limit 5 --json\n"
                   "  fettle solve examples/valve.yaml --property 'Pminmax=? [ F<=10 \"stuck\" ]'");
    AddDetachFlag(solve);
    AddSolveFlags(solve);

    CLI::App& simulate =
        AddCommand(app_, "simulate", Simulate, "Measure a policy on the model as written",
                   "FILE_OR_POLICY", "  fettle simulate examples/bridge.yaml --episodes 20000");
    AddField(simulate, "--episodes", "N", arguments_.simulate, &v1::SimulateOptions::set_episodes,
             "How many to run (default: 10000)");
    AddDetachFlag(simulate);
    AddSolveFlags(simulate);
    simulate.add_flag_callback(
        "--random-nature", [this] { arguments_.simulate.set_random_nature(true); },
        "Nature picks within the bounds at random (default: as solved)");

    CLI::App& query = AddCommand(
        app_, "query", Query, "Ask what to do next, and whether to inspect", "FILE_OR_POLICY",
        "  fettle query examples/pipe.yaml --belief loss=0.3:0.1,rate=0.05:0.02\n"
        "  fettle query examples/bridge.yaml --action wait --inspection visual --reading poor\n"
        "  fettle query examples/valve.yaml --state stuck --distribution\n"
        "  fettle query examples/parking.yaml --state x=1.5,y=-2 --step 3");
    AddBeliefFlags(query);
    AddReportFlags(query);
    AddSolveFlags(query);
    query.add_flag("--distribution", arguments_.with_distribution,
                   "Also give the chances in the worst case");

    CLI::App& update = AddCommand(
        app_, "update", Update, "Update a belief by what was done and seen", "FILE_OR_MODEL",
        "  fettle update examples/pipe.yaml --action wait --inspection ultrasonic --reading 0.12\n"
        "  fettle update examples/pipe.yaml --action wait --json |\n"
        "    fettle query examples/pipe.yaml --belief -");
    AddBeliefFlags(update);
    AddReportFlags(update)->required();
    AddModelFlags(update);
  }

  // The example of a resource command follows from its name.
  CLI::App& AddResourceCommand(CLI::App& group, const std::string& name, Command run,
                               const std::string& help, const std::string& example = "") {
    const char* subject = example.empty() ? "" : example.ends_with(".yaml") ? "FILE" : "NAME";
    return AddCommand(
        group, name, run, help, subject,
        "  fettle --server 127.0.0.1:7457 " + group.get_name() + " " + name + " " + example);
  }

  void AddModelCommands() {
    const std::string name = "models/pipe-wall-5f0c1e7a9b32";
    CLI::App& group = AddGroup("model", "The models that a daemon holds");
    AddModelFlags(
        AddResourceCommand(group, "create", CreateModel, "Store a model", "examples/pipe.yaml"));
    AddResourceCommand(group, "list", ListModels, "List the models");
    AddResourceCommand(group, "show", ShowModel, "Show a model; --json has its definition", name);
    AddResourceCommand(group, "delete", DeleteModel, "Delete a model", name)
        .add_flag("--force", arguments_.force, "Delete its policies too");
  }

  void AddPolicyCommands() {
    const std::string name = "models/pipe-wall-5f0c1e7a9b32/policies/8d41c07be2a6";
    CLI::App& group = AddGroup("policy", "The policies that a daemon holds");
    AddResourceCommand(group, "list", ListPolicies, "List the policies")
        .add_option("MODEL", arguments_.subject, "Only this model's")
        ->type_name("");
    AddResourceCommand(group, "show", ShowPolicy, "Show how a policy was made", name);
    AddResourceCommand(group, "delete", DeletePolicy, "Delete a policy", name);

    CLI::App& exporter = AddCommand(
        group, "export", ExportPolicy, "Write a policy as a file, solving first if need be",
        "FILE_OR_POLICY", "  fettle policy export examples/parking.yaml parking.csv --step 3");
    AddOutput(exporter,
              "For a system, ends in .csv; for a discrete POMDP, in .policy\n(SARSOP), .alpha "
              "(pomdp-solve) or .dot")
        ->required();
    AddStep(exporter, "With a horizon: the step to write (default: 0)");
    AddSolveFlags(exporter);
  }

  void AddJobCommands() {
    const std::string name = "jobs/8d41c07be2a6";
    CLI::App& group = AddGroup("job", "A daemon's solves, simulations and abstractions");
    AddResourceCommand(group, "list", ListJobs, "List the jobs");
    AddResourceCommand(group, "show", ShowJob, "Show a job as it stands", name);
    AddResourceCommand(group, "watch", WatchJob, "Wait for a job to end", name);
    AddResourceCommand(group, "cancel", CancelJob, "Stop a job, keeping its best so far", name);
    AddResourceCommand(group, "delete", DeleteJob, "Forget a job that has ended", name);
  }

  static CLI::Option* AddRepeated(CLI::App& command, const std::string& flag,
                                  const std::string& type, std::vector<std::string>& values,
                                  const std::string& help) {
    return command.add_option(flag, values, help + "; may be repeated")
        ->type_name(type)
        ->allow_extra_args(false);
  }

  CLI::App& AddAssetCommand(CLI::App& group, const std::string& name, Command run,
                            const std::string& help, const std::string& subject,
                            const std::string& example) {
    return AddCommand(group, name, run, help, subject,
                      "  fettle --server 127.0.0.1:7457 asset " + name + " " + example);
  }

  void AddLabels(CLI::App& command, const std::string& help) {
    AddRepeated(command, "--label", "KEY=VALUE", arguments_.asset.labels, help);
  }

  void AddAnnotations(CLI::App& command) {
    AddRepeated(command, "--annotation", "KEY=VALUE", arguments_.asset.annotations,
                "A note to keep in the log");
  }

  CLI::Option* AddTime(CLI::App& command, const std::string& flag, const std::string& help) {
    return command.add_option(flag, arguments_.asset.time, help)->type_name("TIME");
  }

  CLI::Option* AddStep(CLI::App& command, const std::string& help) {
    return command.add_option("--step", arguments_.step, help)
        ->type_name("N")
        ->transform(WithoutLeadingZeros);
  }

  CLI::Option* AddEventId(CLI::App& command, const std::string& help) {
    return command.add_option("--event-id", arguments_.asset.event_id, help)->type_name("E");
  }

  void AddRecordCommand(CLI::App& group) {
    AssetArguments& asset = arguments_.asset;
    CLI::App& command = AddAssetCommand(group, "record", RecordEvent,
                                        "Log what was done and seen, and get advice", "ID",
                                        "P-101 --event-id wo-17 --step 1 \\\n    --action wait "
                                        "--inspection ultrasonic --reading 0.12");
    AddEventId(command, "Unique within the asset, and the same in a retry")->required();
    AddStep(command, "The Nth move and what is seen after it; 0 for a baseline");
    AddTime(command, "--time", "For a dated asset: 2024-03-01 (UTC) or\n2024-03-01T14:30:00+01:00")
        ->excludes("--step");
    AddAnnotations(command);
    command.option_defaults()->group("What was done");
    command
        .add_option("--action", *arguments_.report.mutable_action(),
                    "Advised or not (default: the model's idle action)")
        ->type_name("NAME");
    command.add_option("--control", asset.control, "The settings of the controls")
        ->type_name("NAME=X,...");
    command.option_defaults()->group("What was then seen");
    AddRepeated(command, "--inspection", "NAME", asset.inspections,
                "One for all readings, or one for each");
    AddRepeated(command, "--reading", "X", asset.readings, "A number, grade or outcome");
    AddRepeated(command, "--sd", "X", asset.sds, "One for each reading, or - for the gauge's");
    command.add_option("--observed", arguments_.observed, "The variables that are always seen")
        ->type_name("NAME=VALUE,...");
    command.add_option("--state", arguments_.state, "The state itself; for a system, NAME=X,...")
        ->type_name("STATE");
    command.add_flag_callback(
        "--failed", [this] { arguments_.report.set_failed(true); }, "A failure announced itself");
    command.option_defaults()->group("Amendments");
    command.add_option("--corrects", asset.corrects, "Replace that event, whole, by this one")
        ->type_name("E");
    command.add_option("--retracts", asset.retracts, "Withdraw that event")
        ->type_name("E")
        ->excludes("--corrects");
  }

  void AddAssetCommands() {
    AssetArguments& asset = arguments_.asset;
    CLI::App& group = AddGroup("asset", "The assets whose logs a daemon keeps");
    const auto add_policy = [&](CLI::App& command, const std::string& help) {
      command.add_option("--policy", asset.policy, help)->type_name("NAME")->required();
    };
    const auto add_choice = [&](CLI::App& command) {
      command.add_option("ID", arguments_.subject, "Only this asset")->type_name("");
      AddLabels(command, "Only assets with this label");
    };

    CLI::App& create = AddAssetCommand(group, "create", CreateAsset, "Start an asset's log", "ID",
                                       "P-101 --policy POLICY --label site=north");
    add_policy(create, "The policy that advises it");
    AddLabels(create, "For picking it out");
    AddTime(create, "--start-time", "Its events then have times in place of steps");
    AddAnnotations(create);
    AddDistributionFlags(create);

    AddRecordCommand(group);

    CLI::App& show = AddAssetCommand(group, "show", ShowAsset, "Show the belief and the advice",
                                     "ID", "P-101 --as-of 2030-01-01");
    AddStep(show, "At this step (default: the last reported)");
    AddTime(show, "--as-of", "For a dated asset: at this time (default: now)")->excludes("--step");

    CLI::App& list = AddAssetCommand(group, "list", ListAssets, "List assets with their advice", "",
                                     "--label site=north");
    AddLabels(list, "Only assets with this label");
    AddTime(list, "--as-of", "For dated assets: at this time (default: now)");

    AddTime(AddAssetCommand(group, "history", ShowHistory,
                            "Show what was reported and advised, when, and by which policy", "ID",
                            "P-101"),
            "--known-at", "Only what had been received by this time");

    CLI::App& watch = AddAssetCommand(group, "watch", WatchAssets, "Print events as they come", "",
                                      "--label site=north");
    add_choice(watch);
    watch.add_option("--resume", asset.resume_token, "Go on after this resume_token of --json")
        ->type_name("TOKEN");

    CLI::App& move = AddAssetCommand(group, "move", MoveAssets, "Move assets to another policy", "",
                                     "--label site=north --policy POLICY --preview");
    add_choice(move);
    add_policy(move, "The new policy");
    move.add_flag("--preview", asset.preview, "Only show the advice that would change");
    AddEventId(move, "The id of the move in each log (default: a new one)");
    AddAnnotations(move);

    CLI::App& label = AddAssetCommand(group, "label", LabelAsset, "Change an asset's labels", "ID",
                                      "P-101 --label site=south --remove trial");
    AddLabels(label, "Add or replace it");
    AddRepeated(label, "--remove", "KEY", asset.removed_labels, "Remove it");
    AddEventId(label, "The id of the change in the log (default: a new one)");
    AddAnnotations(label);

    AddAssetCommand(group, "delete", DeleteAsset, "Delete an asset with its log", "ID", "P-101");
  }

  CLI::App app_;
  Arguments& arguments_;
  Command chosen_ = nullptr;
};

}  // namespace

std::variant<Command, int> ParseCommandLine(int argc, const char* const* argv,
                                            Arguments& arguments) {
  // It has no flag, since other users can read a command line.
  if (const char* token = secure_getenv("FETTLE_TOKEN")) arguments.connection.token = token;
  return Grammar(arguments).Parse(argc, argv);
}

}  // namespace fettle::cli
