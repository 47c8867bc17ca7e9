// The commands of `fettle asset`.

#include <fmt/core.h>
#include <google/protobuf/stubs/logging.h>

#include <algorithm>

#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/flag_values.h"
#include "client/cli/session.h"

namespace fettle::cli {
namespace {

constexpr std::string_view kPrefix = "assets/";

// The user may give the id or the whole name.
std::string IdOf(const Arguments& arguments) {
  return arguments.subject.substr(arguments.subject.starts_with(kPrefix) ? kPrefix.size() : 0);
}

std::string NameOf(const Arguments& arguments) { return std::string(kPrefix) + IdOf(arguments); }

// The daemon cannot even parse text in another encoding, so it could not say what is wrong.
template <typename Request>
Request InUtf8(Request request) {
  const google::protobuf::LogSilencer silence;
  if (!Request().ParseFromString(request.SerializeAsString())) Refuse("an argument is not UTF-8");
  return request;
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

}  // namespace

void CreateAsset(const Arguments& arguments, Session& session) {
  auto request = Labelled<v1::CreateAssetRequest>(arguments);
  request.set_asset_id(IdOf(arguments));
  request.set_policy(arguments.asset.policy);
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
  request.set_policy(arguments.asset.policy);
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

}  // namespace fettle::cli
