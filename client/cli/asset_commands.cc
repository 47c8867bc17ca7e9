// The commands of `fettle asset`.

#include <fmt/core.h>

#include <algorithm>

#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/flag_values.h"
#include "client/cli/shared_flags.h"
#include "client/cli/subject.h"

namespace fettle::cli {
namespace {

constexpr std::string_view kPrefix = "assets/";

// The user may give the id or the whole name.
std::string IdOf(const Arguments& arguments) {
  return arguments.subject.substr(arguments.subject.starts_with(kPrefix) ? kPrefix.size() : 0);
}

std::string NameOf(const Arguments& arguments) { return std::string(kPrefix) + IdOf(arguments); }

std::string PolicyOf(const Arguments& arguments, Session& session) {
  session.server();
  return PolicyName(arguments.asset.policy, arguments, {}, session);
}

template <typename Request>
Request Labelled(const Arguments& arguments) {
  Request request;
  *request.mutable_labels() = PairsOf("--label", arguments.asset.labels);
  return request;
}

template <typename Request>
void Annotate(const Arguments& arguments, Request& request) {
  *request.mutable_annotations() = PairsOf("--annotation", arguments.asset.annotations);
}

void CreateAsset(const Arguments& arguments, Session& session) {
  auto request = Labelled<v1::CreateAssetRequest>(arguments);
  request.set_asset_id(IdOf(arguments));
  request.set_policy(PolicyOf(arguments, session));
  if (arguments.belief || arguments.state) {
    *request.mutable_first_belief() = BeliefOf(arguments);
    request.mutable_first_belief()->clear_step();  // That of an earlier answer.
  }
  if (const auto& time = arguments.asset.time) {
    *request.mutable_start_time() = TimeOf("--start-time", *time);
  }
  Annotate(arguments, request);
  session.Print(Require(session.server().CreateAsset(InUtf8(request))));
}

void RecordEvent(const Arguments& arguments, Session& session) {
  v1::RecordEventRequest request;
  request.set_asset(NameOf(arguments));
  request.set_event_id(arguments.asset.event_id);
  *request.mutable_report() = AssetReportOf(arguments);
  Annotate(arguments, request);
  session.Print(Require(session.server().RecordEvent(InUtf8(request))));
}

void ShowAsset(const Arguments& arguments, Session& session) {
  v1::GetAssetRequest request;
  request.set_name(NameOf(arguments));
  if (arguments.step) request.set_as_of_step(*arguments.step);
  if (const auto& time = arguments.asset.time) *request.mutable_as_of() = TimeOf("--as-of", *time);
  session.Print(Require(session.server().GetAsset(InUtf8(request))));
}

void ListAssets(const Arguments& arguments, Session& session) {
  auto request = Labelled<v1::ListAssetsRequest>(arguments);
  if (const auto& time = arguments.asset.time) *request.mutable_as_of() = TimeOf("--as-of", *time);
  session.Print(Require(session.server().ListAssets(InUtf8(request))));
}

void LabelAsset(const Arguments& arguments, Session& session) {
  auto request = Labelled<v1::LabelAssetRequest>(arguments);
  request.set_name(NameOf(arguments));
  request.set_event_id(arguments.asset.event_id);
  for (const std::string& key : arguments.asset.removed_labels) request.add_removed_labels(key);
  Annotate(arguments, request);
  session.Print(Require(session.server().LabelAsset(InUtf8(request))));
}

void DeleteAsset(const Arguments& arguments, Session& session) {
  v1::DeleteAssetRequest request;
  request.set_name(NameOf(arguments));
  Require(session.server().DeleteAsset(InUtf8(request).name()));
  session.Print(google::protobuf::Empty());
}

void ShowHistory(const Arguments& arguments, Session& session) {
  v1::ListEventsRequest request;
  request.set_parent(NameOf(arguments));
  if (const auto& time = arguments.asset.time) {
    *request.mutable_known_at() = TimeOf("--known-at", *time);
  }
  session.Print(Require(session.server().ListEvents(InUtf8(request))));
}

void WatchAssets(const Arguments& arguments, Session& session) {
  auto request = Labelled<v1::WatchAssetsRequest>(arguments);
  if (!arguments.subject.empty()) request.set_name(NameOf(arguments));
  request.set_resume_token(arguments.asset.resume_token);
  bool first = true;
  Require(session.server().WatchAssets(InUtf8(request), [&](const v1::WatchAssetsResponse& news) {
    // The first tells a script that the watch has begun.
    if (std::exchange(first, false) || !news.events().empty()) session.Print(news);
    return true;
  }));
}

void MoveAssets(const Arguments& arguments, Session& session) {
  auto request = Labelled<v1::MoveAssetsRequest>(arguments);
  if (!arguments.subject.empty()) request.set_name(NameOf(arguments));
  request.set_policy(PolicyOf(arguments, session));
  request.set_event_id(arguments.asset.event_id);
  request.set_preview(arguments.asset.preview);
  Annotate(arguments, request);
  const v1::MoveAssetsResponse moves = Require(session.server().MoveAssets(InUtf8(request)));
  if (moves.outcomes().empty()) Refuse("no asset has these labels");
  session.Print(moves);
  const auto refused = &v1::MoveAssetsResponse::Outcome::has_refusal;
  if (const auto count = std::ranges::count_if(moves.outcomes(), refused); count > 0) {
    Refuse(fmt::format("{} of {} assets cannot move; the first: {}", count, moves.outcomes_size(),
                       std::ranges::find_if(moves.outcomes(), refused)->refusal().message()));
  }
}

void AddAnnotations(Command& command, Arguments& arguments) {
  command.Repeated("--annotation", "KEY=VALUE", arguments.asset.annotations,
                   "A note to keep in the log");
}

void AddPolicy(Command& command, Arguments& arguments, const std::string& help) {
  command.Option("--policy", "FILE_OR_POLICY", arguments.asset.policy, help).Required();
}

Flag& AddEventId(Command& command, Arguments& arguments, const std::string& help) {
  return command.Option("--event-id", "E", arguments.asset.event_id, help);
}

void AddChoice(Command& command, Arguments& arguments) {
  command.Argument("ID", arguments.subject, "Only this asset");
  AddLabels(command, arguments, "Only assets with this label");
}

void AddRecordCommand(Command& group, Arguments& arguments) {
  AssetArguments& asset = arguments.asset;
  Command& command =
      AddServerCommand(group, "record", RecordEvent, "Log what was done and seen, and get advice",
                       "P-101 --event-id wo-17 --step 1 \\\n    --action wait --inspection "
                       "ultrasonic --reading 0.12");
  WithSubject(command, "ID", arguments);
  AddEventId(command, arguments, "Unique within the asset, and the same in a retry").Required();
  command.Option("--step", "N", arguments.step,
                 "The Nth move and what is seen after it; 0 for a baseline");
  AddTime(command, arguments, "--time",
          "For a dated asset: 2024-03-01 (UTC) or\n2024-03-01T14:30:00+01:00")
      .Excludes("--step");
  AddAnnotations(command, arguments);
  command.Heading("What was done");
  command.Option("--action", "NAME", *arguments.report.mutable_action(),
                 "Advised or not (default: the model's idle action)");
  command.Option("--control", "NAME=X,...", asset.control, "The settings of the controls");
  command.Heading("What was then seen");
  command.Repeated("--inspection", "NAME", asset.inspections,
                   "One for all readings, or one for each");
  command.Repeated("--reading", "X", asset.readings, "A number, grade or outcome");
  command.Repeated("--sd", "X", asset.sds, "One for each reading, or - for the gauge's");
  command.Option("--observed", "NAME=VALUE,...", arguments.observed,
                 "The variables that are always seen");
  command.Option("--state", "STATE", arguments.state, "The state itself; for a system, NAME=X,...");
  command.Switch("--failed", arguments.report, &v1::StepReport::set_failed,
                 "A failure announced itself");
  command.Heading("Amendments");
  command.Option("--corrects", "E", asset.corrects, "Replace that event, whole, by this one");
  command.Option("--retracts", "E", asset.retracts, "Withdraw that event").Excludes("--corrects");
}

void AddReadingCommands(Command& group, Arguments& arguments) {
  Command& show = AddServerCommand(group, "show", ShowAsset, "Show the belief and the advice",
                                   "P-101 --as-of 2030-01-01");
  WithSubject(show, "ID", arguments)
      .Option("--step", "N", arguments.step, "At this step (default: the last reported)");
  AddTime(show, arguments, "--as-of", "For a dated asset: at this time (default: now)")
      .Excludes("--step");

  Command& list = AddServerCommand(group, "list", ListAssets, "List assets with their advice",
                                   "--label site=north");
  AddLabels(list, arguments, "Only assets with this label");
  AddTime(list, arguments, "--as-of", "For dated assets: at this time (default: now)");

  Command& history =
      AddServerCommand(group, "history", ShowHistory,
                       "Show what was reported and advised, when, and by which policy", "P-101");
  AddTime(WithSubject(history, "ID", arguments), arguments, "--known-at",
          "Only what had been received by this time");

  Command& watch = AddServerCommand(group, "watch", WatchAssets, "Print events as they come",
                                    "--label site=north");
  AddChoice(watch, arguments);
  watch.Option("--resume", "TOKEN", arguments.asset.resume_token,
               "Go on after this resume_token of --json");
}

void AddChangingCommands(Command& group, Arguments& arguments) {
  Command& move = AddServerCommand(group, "move", MoveAssets, "Move assets to another policy",
                                   "--label site=north --policy POLICY --preview");
  AddChoice(move, arguments);
  AddPolicy(move, arguments, "The new policy");
  move.Switch("--preview", arguments.asset.preview, "Only show the advice that would change");
  AddEventId(move, arguments, "The id of the move in each log (default: a new one)");
  AddAnnotations(move, arguments);

  Command& label = AddServerCommand(group, "label", LabelAsset, "Change an asset's labels",
                                    "P-101 --label site=south --remove trial");
  AddLabels(WithSubject(label, "ID", arguments), arguments, "Add or replace it");
  label.Repeated("--remove", "KEY", arguments.asset.removed_labels, "Remove it");
  AddEventId(label, arguments, "The id of the change in the log (default: a new one)");
  AddAnnotations(label, arguments);

  WithSubject(
      AddServerCommand(group, "delete", DeleteAsset, "Delete an asset with its log", "P-101"), "ID",
      arguments);
}

}  // namespace

void AddAssetCommands(Command& program, Arguments& arguments) {
  Command& group = program.AddGroup("asset", "The assets whose logs a daemon keeps");
  Command& create = AddServerCommand(group, "create", CreateAsset, "Start an asset's log",
                                     "P-101 --policy POLICY --label site=north");
  AddPolicy(WithSubject(create, "ID", arguments), arguments, "The policy that advises it");
  AddLabels(create, arguments, "For picking it out");
  AddTime(create, arguments, "--start-time", "Its events then have times in place of steps");
  AddAnnotations(create, arguments);
  AddDistributionFlags(create, arguments);

  AddImportCommand(group, arguments);
  AddRecordCommand(group, arguments);
  AddReadingCommands(group, arguments);
  AddChangingCommands(group, arguments);
}

}  // namespace fettle::cli
