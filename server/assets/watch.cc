// `Assets::Watch`, which reads on from a change number whenever a commit is announced.

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "server/assets/assets.h"
#include "server/assets/editor.h"
#include "server/registry/paging.h"

namespace fettle::server {
namespace {

using store::ReadTransaction;

// Follows the store's changes for one watch.
class Follower {
 public:
  Follower(const v1::WatchAssetsRequest& request, std::size_t full_bytes)
      : request_(request), full_bytes_(full_bytes) {}

  absl::Status Start(ReadTransaction& snapshot) {
    FETTLE_RETURN_IF_ERROR(CheckLabels(request_.labels()));
    FETTLE_ASSIGN_OR_RETURN(seen_, ReadLastChange(snapshot));
    if (!request_.name().empty()) {
      FETTLE_ASSIGN_OR_RETURN(only_, AssetIdOf("name", request_.name()));
    }
    if (request_.resume_token().empty()) {
      return only_.empty() ? absl::OkStatus() : ReadHead(snapshot, only_).status();
    }
    FETTLE_ASSIGN_OR_RETURN(const std::int64_t resumed,
                            NumberIn("resume_token", request_.resume_token()));
    if (resumed > seen_) {
      return absl::OutOfRangeError(
          "resume_token: is ahead of this store, which may have been restored from a backup");
    }
    seen_ = resumed;
    return absl::OkStatus();
  }

  // Returns the number of the last change that it has looked at.
  absl::StatusOr<std::int64_t> Gather(ReadTransaction& snapshot,
                                      v1::WatchAssetsResponse& news) const {
    news.Clear();
    std::int64_t last = seen_;
    std::size_t bytes = 0;
    FETTLE_ASSIGN_OR_RETURN(const auto changes, ReadChangesAfter(snapshot, seen_, kMaxPageSize));
    for (const Change& change : changes) {
      if (bytes > full_bytes_) break;
      last = change.number;
      if (!only_.empty() && !change.asset.empty() && change.asset != only_) continue;
      FETTLE_ASSIGN_OR_RETURN(EventRow row, ReadChange(snapshot, change.number));
      FETTLE_ASSIGN_OR_RETURN(const bool wanted, Wants(snapshot, change, row));
      if (wanted) bytes += (*news.add_events() = std::move(row).ToReply()).ByteSizeLong();
    }
    return last;
  }

  std::int64_t seen() const { return seen_; }
  void set_seen(std::int64_t number) { seen_ = number; }

 private:
  // By the labels of the event's own moment, so that it is no matter when the watch reads it.
  absl::StatusOr<bool> Wants(ReadTransaction& snapshot, const Change& change,
                             const EventRow& row) const {
    if (!only_.empty() && row.event.asset() != request_.name()) return false;
    if (request_.labels().empty()) return true;
    if (change.asset.empty()) return HasAll(row.event.labels(), request_.labels());
    if (!row.note.held().empty()) {
      return std::ranges::any_of(row.note.held(), [&](const LabelSet& held) {
        return HasAll(held.labels(), request_.labels());
      });
    }
    FETTLE_ASSIGN_OR_RETURN(const StoredAsset head, ReadHead(snapshot, change.asset));
    return HasAll(head.record().labels(), request_.labels());
  }

  const v1::WatchAssetsRequest& request_;
  const std::size_t full_bytes_;
  std::string only_;
  std::int64_t seen_ = 0;
};

// Wakes one waiting thread, now or at its next wait.
class Bell {
 public:
  void Ring() {
    const std::scoped_lock lock(mutex_);
    rung_ = true;
    ringing_.notify_one();
  }

  bool Await(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    ringing_.wait_for(lock, patience, [&] { return rung_; });
    return std::exchange(rung_, false);
  }

 private:
  std::mutex mutex_;
  std::condition_variable ringing_;
  bool rung_ = true;
};

}  // namespace

absl::Status Assets::Watch(const v1::WatchAssetsRequest& request,
                           const std::function<bool(const v1::WatchAssetsResponse&)>& send,
                           const std::function<bool()>& cancelled) {
  constexpr std::chrono::milliseconds kCancellationCheck(100);
  constexpr absl::Duration kHeartbeat = absl::Seconds(2);
  Bell bell;
  const store::Subscription subscription =
      database_.Listen(kAssetsTopic, [&](auto /*message*/) { bell.Ring(); });
  Follower follower(request, kFullPageBytes);
  FETTLE_RETURN_IF_ERROR(
      database_.Read([&](ReadTransaction& snapshot) { return follower.Start(snapshot); }));

  v1::WatchAssetsResponse news;
  for (absl::Time due = absl::InfinitePast(); !cancelled();) {
    if (!news.events().empty() || absl::Now() >= due) {
      news.set_resume_token(std::to_string(follower.seen()));
      if (!send(news)) break;
      news.Clear();
      due = absl::Now() + kHeartbeat;
    }
    if (!bell.Await(kCancellationCheck) && absl::Now() < due) continue;
    std::int64_t last = 0;
    FETTLE_RETURN_IF_ERROR(database_.Read([&](ReadTransaction& snapshot) {
      FETTLE_ASSIGN_OR_RETURN(last, follower.Gather(snapshot, news));
      return absl::OkStatus();
    }));
    if (last > follower.seen()) bell.Ring();  // There may be more.
    follower.set_seen(last);
  }
  return absl::CancelledError();
}

}  // namespace fettle::server
