// The methods of `Assets` that change nothing.

#include <fmt/core.h>

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "server/assets/assets.h"
#include "server/assets/editor.h"
#include "server/registry/paging.h"

namespace fettle::server {
namespace {

using store::ReadTransaction;

// An asset as it stands now, or at the request's time or step. Returns how many steps it took.
absl::StatusOr<int> Show(ReadTransaction& snapshot, Advisers& advisers, const std::string& id,
                         const StoredAsset& head, const v1::GetAssetRequest& when,
                         v1::Asset& reply) {
  FETTLE_ASSIGN_OR_RETURN(const Adviser* adviser, advisers.Find(head.record().policy()));
  FETTLE_ASSIGN_OR_RETURN(Replay replay, Replay::From(head, *adviser->model));
  std::optional<std::int64_t> place;
  if (when.has_as_of()) {
    FETTLE_ASSIGN_OR_RETURN(const absl::Time time, TimeOf("as_of", when.as_of()));
    FETTLE_ASSIGN_OR_RETURN(place, replay.calendar().PlaceOfTime("as_of", time));
  } else if (when.has_as_of_step()) {
    FETTLE_ASSIGN_OR_RETURN(place, replay.calendar().PlaceOfStep("as_of_step", when.as_of_step()));
  }
  if (place && *place < replay.place()) {
    FETTLE_ASSIGN_OR_RETURN(const auto earlier, ReadCheckpointBefore(snapshot, id, *place + 1));
    FETTLE_ASSIGN_OR_RETURN(
        replay, Replay::From(head.record(), *adviser->model, earlier ? &*earlier : nullptr));
  }
  const int first_step = replay.step();
  FETTLE_ASSIGN_OR_RETURN(Advice advice, place ? AdviseAt(head, *adviser, replay, *place)
                                               : AdviseNow(head, *adviser, replay, absl::Now()));
  std::move(advice).MoveTo(reply = head.record());
  return replay.step() - first_step;
}

// Runs `body` on a snapshot, with the policies that it asks for.
absl::Status ReadAdvised(store::Database& database, AdviserCache& cache,
                         absl::FunctionRef<absl::Status(ReadTransaction&, Advisers&)> body) {
  Advisers advisers(cache);
  return advisers.Run([&] {
    return database.Read([&](ReadTransaction& snapshot) { return body(snapshot, advisers); });
  });
}

}  // namespace

absl::Status Assets::Get(const v1::GetAssetRequest& request, v1::Asset& reply) {
  FETTLE_ASSIGN_OR_RETURN(const std::string id, AssetIdOf("name", request.name()));
  return ReadAdvised(database_, cache_, [&](ReadTransaction& snapshot, Advisers& advisers) {
    FETTLE_ASSIGN_OR_RETURN(const StoredAsset head, ReadHead(snapshot, id));
    return Show(snapshot, advisers, id, head, request, reply).status();
  });
}

absl::Status Assets::List(const v1::ListAssetsRequest& request, v1::ListAssetsResponse& reply) {
  FETTLE_RETURN_IF_ERROR(CheckLabels(request.labels()));
  FETTLE_RETURN_IF_ERROR(TimeOf("as_of", request.as_of()).status());
  FETTLE_ASSIGN_OR_RETURN(const Page page, PageOf(request, kAssetPrefix));
  v1::GetAssetRequest dated;
  if (request.has_as_of()) *dated.mutable_as_of() = request.as_of();
  const v1::GetAssetRequest stepped;

  return ReadAdvised(database_, cache_, [&](ReadTransaction& snapshot, Advisers& advisers) {
    reply.Clear();
    FETTLE_ASSIGN_OR_RETURN(const std::vector<std::string> ids,
                            ReadAssetIds(snapshot, request.labels(), page.after, page.size + 1));
    std::size_t bytes = 0;
    std::int64_t work = 0;
    for (const std::string& id : ids) {
      if (reply.assets_size() == page.size || bytes > kFullPageBytes || work > kFullPageWork) {
        reply.set_next_page_token(reply.assets().rbegin()->name());
        break;
      }
      FETTLE_ASSIGN_OR_RETURN(const StoredAsset head, ReadHead(snapshot, id));
      v1::Asset& asset = *reply.add_assets();
      const absl::StatusOr<int> steps = Show(
          snapshot, advisers, id, head, head.record().has_start_time() ? dated : stepped, asset);
      // One asset, such as one that starts after `as_of`, must not hide the others.
      if (!steps.ok()) {
        (asset = head.record())
            .add_warnings(
                fmt::format("It has no belief: {}.", std::string(steps.status().message())));
      }
      work += steps.value_or(0);
      bytes += asset.ByteSizeLong();
    }
    return absl::OkStatus();
  });
}

absl::Status Assets::GetEvent(const v1::GetEventRequest& request, v1::Event& reply) {
  const std::string& name = request.name();
  const std::size_t infix = name.find(kEventInfix, std::string_view(kAssetPrefix).size());
  if (infix == name.npos) return FieldError("name", "expected assets/ID/events/ID");
  FETTLE_ASSIGN_OR_RETURN(const std::string id, AssetIdOf("name", name.substr(0, infix)));
  const std::string event_id = name.substr(infix + std::string_view(kEventInfix).size());
  return database_.Read([&](ReadTransaction& snapshot) {
    FETTLE_ASSIGN_OR_RETURN(std::optional<EventRow> row, ReadEvent(snapshot, id, event_id));
    if (!row) return absl::NotFoundError(fmt::format("there is no event named '{}'", name));
    reply = (*std::move(row)).ToReply();
    return absl::OkStatus();
  });
}

absl::Status Assets::ListEvents(const v1::ListEventsRequest& request,
                                v1::ListEventsResponse& reply) {
  // A few at a time, since beliefs may be large.
  constexpr int kRowsAtOnce = 50;
  FETTLE_ASSIGN_OR_RETURN(const std::string id, AssetIdOf("parent", request.parent()));
  FETTLE_ASSIGN_OR_RETURN(const Page page, PageOf(request, ""));
  FETTLE_ASSIGN_OR_RETURN(const std::int64_t first,
                          page.after.empty() ? 0 : NumberIn("page_token", page.after));
  FETTLE_ASSIGN_OR_RETURN(const absl::Time known_at, request.has_known_at()
                                                         ? TimeOf("known_at", request.known_at())
                                                         : absl::InfiniteFuture());
  const auto known = [&](const v1::Event& event) {
    return TimeOf("", event.receive_time()).value_or(known_at) <= known_at;
  };

  return database_.Read([&](ReadTransaction& snapshot) {
    reply.Clear();
    FETTLE_ASSIGN_OR_RETURN(const StoredAsset head, ReadHead(snapshot, id));
    std::size_t bytes = 0;
    for (std::int64_t from = first; from <= head.record().event_count(); from += kRowsAtOnce) {
      FETTLE_ASSIGN_OR_RETURN(auto rows, ReadEventsFrom(snapshot, id, from, kRowsAtOnce));
      for (EventRow& row : rows) {
        if (!known(row.event)) return absl::OkStatus();
        if (reply.events_size() == page.size || bytes > kFullPageBytes) {
          reply.set_next_page_token(std::to_string(row.event.sequence()));
          return absl::OkStatus();
        }
        if (request.has_known_at() && row.note.has_amended_by()) {
          FETTLE_ASSIGN_OR_RETURN(const auto amendment,
                                  ReadEvent(snapshot, id, row.note.amended_by().event_id()));
          if (amendment && !known(amendment->event)) row.note.clear_amended_by();
        }
        bytes += (*reply.add_events() = std::move(row).ToReply()).ByteSizeLong();
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace fettle::server
