// The methods of `Assets` that change something.

#include <fmt/core.h>

#include <map>
#include <vector>

#include "core/base/errors.h"
#include "server/access/caller.h"
#include "server/assets/assets.h"
#include "server/assets/editor.h"
#include "server/registry/paging.h"
#include "server/rpc/request_parts.h"
#include "server/rpc/status_text.h"

namespace fettle::server {
namespace {

// To bring each event of an old log up to the present would take time by the square of its length.
constexpr int kMostIdleWithinBatch = 100;

void SetRefusal(const absl::Status& status, v1::Refusal& refusal) {
  refusal.set_code(static_cast<int>(status.code()));
  refusal.set_message(TextOf(status));
}

// For an asset that must exist.
absl::Status EditAsset(store::Database& database, AdviserCache& cache, const std::string& id,
                       absl::FunctionRef<absl::Status(AssetLog&)> edit) {
  return EditAssets(database, cache, CurrentCaller(), {&id, 1},
                    [&](const Visit& /*visit*/, AssetLog& log) {
                      return log.exists() ? edit(log) : NoSuchAsset(id);
                    });
}

absl::StatusOr<std::string> CheckedAssetId(const v1::RecordEventRequest& request) {
  FETTLE_RETURN_IF_ERROR(Check(request));
  return AssetIdOf("asset", request.asset());
}

void LogEvent(const v1::Event& event) {
  if (!event.repeated()) LogChange("recorded " + event.name());
}

// The requests of a batch by asset, each asset's in their order.
class Batch {
 public:
  Batch(const v1::BatchRecordEventsRequest& request, v1::BatchRecordEventsResponse& reply)
      : request_(request), reply_(reply) {
    std::map<std::string, std::vector<int>> by_asset;
    for (int i = 0; i < request.requests_size(); ++i) {
      auto& outcome = *reply.add_outcomes();
      const absl::StatusOr<std::string> id = CheckedAssetId(request.requests(i));
      if (id.ok()) {
        by_asset[*id].push_back(i);
      } else {
        SetRefusal(id.status(), *outcome.mutable_refusal());
      }
    }
    for (auto& [id, items] : by_asset) {
      ids_.push_back(id);
      groups_.push_back({std::move(items)});
    }
  }

  const std::vector<std::string>& ids() const { return ids_; }

  void Record(std::size_t index, AssetLog& log) {
    Group& group = groups_[index];
    reply_bytes_ -= std::exchange(group.reply_bytes, 0);
    for (const int item : group.items) {
      const int most_idle = item == group.items.back() ? kMaxIdleSteps : kMostIdleWithinBatch;
      absl::StatusOr<v1::Event> event =
          !log.exists() ? NoSuchAsset(ids_[index])
          : reply_bytes_ + group.reply_bytes > kMaxReplyMegabytes * 1'000'000
              ? TooLarge()
              : log.Record(request_.requests(item), most_idle);
      auto& outcome = *reply_.mutable_outcomes(item);
      if (event.ok()) {
        group.reply_bytes += event->ByteSizeLong();
        *outcome.mutable_event() = *std::move(event);
      } else {
        SetRefusal(event.status(), *outcome.mutable_refusal());
      }
    }
    reply_bytes_ += group.reply_bytes;
  }

 private:
  struct Group {
    std::vector<int> items;
    std::size_t reply_bytes = 0;
  };

  static absl::Status TooLarge() {
    return absl::ResourceExhaustedError(fmt::format(
        "the reply is at its limit of {} MB; send this in another batch", kMaxReplyMegabytes));
  }

  const v1::BatchRecordEventsRequest& request_;
  v1::BatchRecordEventsResponse& reply_;
  std::vector<std::string> ids_;
  std::vector<Group> groups_;
  std::size_t reply_bytes_ = 0;
};

}  // namespace

absl::Status Assets::Create(const v1::CreateAssetRequest& request, v1::Asset& reply) {
  FETTLE_RETURN_IF_ERROR(Check(request));
  bool created = false;
  FETTLE_RETURN_IF_ERROR(EditAssets(database_, cache_, CurrentCaller(), {&request.asset_id(), 1},
                                    [&](const Visit& /*visit*/, AssetLog& log) {
                                      FETTLE_ASSIGN_OR_RETURN(created, log.Create(request, reply));
                                      return absl::OkStatus();
                                    }));
  if (created) LogChange(fmt::format("created {} with {}", reply.name(), reply.policy()));
  return absl::OkStatus();
}

absl::Status Assets::Label(const v1::LabelAssetRequest& request, v1::Event& reply) {
  FETTLE_RETURN_IF_ERROR(Check(request));
  FETTLE_ASSIGN_OR_RETURN(const std::string id, AssetIdOf("name", request.name()));
  FETTLE_RETURN_IF_ERROR(EditAsset(database_, cache_, id, [&](AssetLog& log) {
    FETTLE_ASSIGN_OR_RETURN(reply, log.Label(request));
    return absl::OkStatus();
  }));
  if (!reply.repeated()) LogChange("labelled " + request.name());
  return absl::OkStatus();
}

absl::Status Assets::Delete(const v1::DeleteAssetRequest& request) {
  FETTLE_ASSIGN_OR_RETURN(const std::string id, AssetIdOf("name", request.name()));
  bool found = false;
  const auto remove = [&](const Visit& /*visit*/, AssetLog& log) {
    // If it has gone since, that may be the work of a commit whose reply was lost.
    if (!log.exists()) return found ? absl::OkStatus() : NoSuchAsset(id);
    found = true;
    log.Delete();
    return absl::OkStatus();
  };
  FETTLE_RETURN_IF_ERROR(EditAssets(database_, cache_, CurrentCaller(), {&id, 1}, remove));
  LogChange("deleted " + request.name());
  return absl::OkStatus();
}

absl::Status Assets::Record(const v1::RecordEventRequest& request, v1::Event& reply) {
  FETTLE_ASSIGN_OR_RETURN(const std::string id, CheckedAssetId(request));
  FETTLE_RETURN_IF_ERROR(EditAsset(database_, cache_, id, [&](AssetLog& log) {
    FETTLE_ASSIGN_OR_RETURN(reply, log.Record(request, kMaxIdleSteps));
    return absl::OkStatus();
  }));
  LogEvent(reply);
  return absl::OkStatus();
}

absl::Status Assets::RecordBatch(const v1::BatchRecordEventsRequest& request,
                                 v1::BatchRecordEventsResponse& reply) {
  FETTLE_RETURN_IF_ERROR(CheckBatchSize("requests", request.requests_size()));
  Batch batch(request, reply);
  FETTLE_RETURN_IF_ERROR(EditAssets(database_, cache_, CurrentCaller(), batch.ids(),
                                    [&](const Visit& visit, AssetLog& log) {
                                      batch.Record(visit.index, log);
                                      return absl::OkStatus();
                                    }));
  for (const auto& outcome : reply.outcomes()) {
    if (outcome.has_event()) LogEvent(outcome.event());
  }
  return absl::OkStatus();
}

absl::Status Assets::Move(const v1::MoveAssetsRequest& request, v1::MoveAssetsResponse& reply) {
  FETTLE_RETURN_IF_ERROR(Check(request));
  FETTLE_RETURN_IF_ERROR(cache_.Fetch(request.policy()).status());
  FETTLE_ASSIGN_OR_RETURN(const Page page, PageOf(request, kAssetPrefix));
  const bool single = !request.name().empty();
  std::vector<std::string> ids;
  if (single) {
    FETTLE_ASSIGN_OR_RETURN(ids.emplace_back(), AssetIdOf("name", request.name()));
  } else {
    FETTLE_RETURN_IF_ERROR(database_.Read([&](store::ReadTransaction& snapshot) {
      FETTLE_ASSIGN_OR_RETURN(ids,
                              ReadAssetIds(snapshot, request.labels(), page.after, page.size + 1));
      return absl::OkStatus();
    }));
  }

  const std::span<const std::string> taken(ids.data(),
                                           std::min<std::size_t>(ids.size(), page.size));
  std::size_t end = taken.size();
  std::int64_t work = 0;
  std::vector<v1::MoveAssetsResponse::Outcome> outcomes(end);
  std::vector<bool> logged(end);
  const auto move = [&](const Visit& visit, AssetLog& log) {
    const std::size_t index = visit.index;
    if (index >= end) return absl::OkStatus();
    auto& outcome = outcomes[index];
    outcome.Clear();
    outcome.set_asset(kAssetPrefix + ids[index]);
    const absl::StatusOr<bool> added =
        log.exists() ? log.Move(request, outcome) : NoSuchAsset(ids[index]);
    logged[index] = added.value_or(false);
    if (!added.ok()) SetRefusal(added.status(), *outcome.mutable_refusal());
    work = (index == 0 ? 0 : work) + log.work();
    if (!visit.again && work > kFullPageWork) end = index + 1;
    return single ? added.status() : absl::OkStatus();
  };
  FETTLE_RETURN_IF_ERROR(EditAssets(database_, cache_, CurrentCaller(), taken, move));

  for (std::size_t i = 0; i < end; ++i) {
    if (logged[i]) LogChange(fmt::format("moved {} to {}", outcomes[i].asset(), request.policy()));
    *reply.add_outcomes() = std::move(outcomes[i]);
  }
  if (end < ids.size()) reply.set_next_page_token(kAssetPrefix + ids[end - 1]);
  return absl::OkStatus();
}

}  // namespace fettle::server
