// The SQL of assets, over the tables of server/store/asset_tables.cc.
//
// Every event has a change number, which is unique in the store and rises in order of commit. An
// asset's version is that of its last event, and a watch follows the numbers.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/assets/checks.h"
#include "server/assets/stored_asset.pb.h"
#include "server/store/transaction.h"

namespace fettle::server {

// The place of an event that is not a report in force.
inline constexpr std::int64_t kNowhere = -1;

struct AssetRow {
  std::int64_t version = 0;  // 0: there is no such asset.
  StoredAsset head;
};

struct EventRow {
  std::int64_t change = 0;
  std::int64_t place = kNowhere;
  v1::Event event;
  EventNote note;

  v1::Event ToReply() &&;
};

struct Change {
  std::int64_t number;
  std::string asset;  // Empty for a deletion.
};

absl::Status NoSuchAsset(const std::string& id);

absl::StatusOr<AssetRow> ReadAsset(store::ReadTransaction& transaction, const std::string& id);
// NOT_FOUND if there is no such asset.
absl::StatusOr<StoredAsset> ReadHead(store::ReadTransaction& transaction, const std::string& id);
absl::StatusOr<std::vector<std::int64_t>> ReadVersions(store::ReadTransaction& transaction,
                                                       std::span<const std::string> ids);
// In order, the ids of those that have all the labels, and whose names come after `after`.
absl::StatusOr<std::vector<std::string>> ReadAssetIds(store::ReadTransaction& transaction,
                                                      const Labels& labels,
                                                      const std::string& after, std::int64_t most);
// Likewise, each with its head, which is yet to be parsed.
absl::StatusOr<store::Rows> ReadHeads(store::ReadTransaction& transaction, const Labels& labels,
                                      const std::string& after, std::int64_t most);
absl::Status ParseHead(const store::Row& row, StoredAsset& head);

// By id, those of the events whose ids start with `prefix`, which ends in ASCII.
absl::StatusOr<std::map<std::string, std::int64_t>> ReadPlaces(store::ReadTransaction& transaction,
                                                               const std::string& asset,
                                                               const std::string& prefix);
absl::StatusOr<std::optional<EventRow>> ReadEvent(store::ReadTransaction& transaction,
                                                  const std::string& asset, const std::string& id);
absl::StatusOr<std::vector<EventRow>> ReadEventsFrom(store::ReadTransaction& transaction,
                                                     const std::string& asset,
                                                     std::int64_t sequence, std::int64_t most);
// The reports in force from one place until before another, in no order.
absl::StatusOr<std::vector<EventRow>> ReadReports(store::ReadTransaction& transaction,
                                                  const std::string& asset, std::int64_t from,
                                                  std::int64_t until);
// That of the last place before `place`, if there is any.
absl::StatusOr<std::optional<Checkpoint>> ReadCheckpointBefore(store::ReadTransaction& transaction,
                                                               const std::string& asset,
                                                               std::int64_t place);

absl::StatusOr<std::int64_t> ReadLastChange(store::ReadTransaction& transaction);
absl::StatusOr<std::vector<Change>> ReadChangesAfter(store::ReadTransaction& transaction,
                                                     std::int64_t number, std::int64_t most);
absl::StatusOr<EventRow> ReadChange(store::ReadTransaction& transaction, std::int64_t number);

// What one asset's rows are to become, serialised so that the store's one writer only copies it.
class RowChanges {
 public:
  void AddEvent(const EventRow& row);
  void UpdateEvent(const EventRow& row);
  // `old` has no name if the asset is new.
  void SetHead(const StoredAsset& old, const StoredAsset& head);
  // Removes the asset with its log, and leaves `notice` for watches.
  void Delete(const StoredAsset& old, const v1::Event& notice);

  bool empty() const { return added_.empty(); }
  // Those that the log has not referred to before.
  const std::vector<std::string>& new_policies() const { return new_policies_; }

  // Numbers its events from `last_change` on, and raises that.
  void Write(store::WriteTransaction& transaction, const std::string& asset,
             std::int64_t& last_change) const;

 private:
  struct Added {
    std::int64_t sequence;
    std::string id;
    std::int64_t place;
    std::string note;
    std::string event;
  };
  struct Updated {
    std::int64_t change;
    bool in_force;
    std::string note;
  };

  void WriteDeletion(store::WriteTransaction& transaction, const std::string& asset,
                     std::int64_t change) const;

  std::vector<Added> added_;
  std::vector<Updated> updated_;
  std::optional<std::string> head_;  // Left out: the asset is deleted.
  std::vector<std::string> old_labels_;
  std::vector<std::string> new_labels_;
  std::vector<std::string> old_policies_;
  std::vector<std::string> new_policies_;
};

}  // namespace fettle::server
