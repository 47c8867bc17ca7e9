#include "server/assets/rows.h"

#include <fmt/core.h>

#include "core/base/errors.h"
#include "server/registry/paging.h"

namespace fettle::server {
namespace {

using store::Blob;
using store::ReadTransaction;
using store::Row;
using store::Rows;

absl::Status Parse(const std::string& bytes, google::protobuf::Message& message) {
  if (message.ParseFromString(bytes)) return absl::OkStatus();
  return absl::DataLossError("the store holds a damaged record of an asset");
}

absl::StatusOr<std::vector<EventRow>> SelectEvents(ReadTransaction& transaction,
                                                   const std::string& condition,
                                                   store::Values values) {
  FETTLE_ASSIGN_OR_RETURN(
      const Rows rows,
      transaction.Query("SELECT change, place, note, event FROM asset_events WHERE " + condition,
                        values));
  std::vector<EventRow> events;
  events.reserve(rows.size());
  for (const Row& row : rows) {
    EventRow& event = events.emplace_back(EventRow{row[0].integer, row[1].integer});
    FETTLE_RETURN_IF_ERROR(Parse(row[2].bytes, event.note));
    FETTLE_RETURN_IF_ERROR(Parse(row[3].bytes, event.event));
  }
  return events;
}

// Each as "key=value", those of `labels` that `others` lacks.
std::vector<std::string> LabelTexts(const Labels& labels, const Labels& others = {}) {
  std::vector<std::string> texts;
  for (const auto& [key, value] : labels) {
    if (!others.contains(key) || others.at(key) != value)
      texts.push_back(fmt::format("{}={}", key, value));
  }
  return texts;
}

absl::StatusOr<Rows> SelectAssets(ReadTransaction& transaction, const Labels& labels,
                                  const std::string& after, std::int64_t most, bool with_heads) {
  const std::vector<std::string> wanted = LabelTexts(labels);
  std::vector<store::Value> values = {
      std::string_view(after).substr(std::string_view(kAssetPrefix).size()), most};
  std::string sql =
      wanted.empty()
          ? fmt::format("SELECT id{} FROM assets WHERE id > $1", with_heads ? ", head" : "")
          : fmt::format("SELECT asset{} FROM asset_labels a WHERE asset > $1",
                        with_heads ? ", (SELECT head FROM assets WHERE id = a.asset)" : "");
  for (const std::string& label : wanted) {
    values.emplace_back(label);
    sql += values.size() == 3 ? " AND label = $3"
                              : fmt::format(
                                    " AND EXISTS (SELECT 1 FROM asset_labels b "
                                    "WHERE b.label = ${} AND b.asset = a.asset)",
                                    values.size());
  }
  return transaction.Query(sql + " ORDER BY 1 LIMIT $2", values);
}

constexpr char kInsertEvent[] =
    "INSERT INTO asset_events (change, asset, sequence, id, place, note, event) "
    "VALUES ($1, $2, $3, $4, $5, $6, $7)";

}  // namespace

v1::Event EventRow::ToReply() && {
  event.set_amended_by(note.amended_by().event_id());
  return std::move(event);
}

absl::Status NoSuchAsset(const std::string& id) {
  return absl::NotFoundError(fmt::format("there is no asset named '{}{}'", kAssetPrefix, id));
}

absl::StatusOr<AssetRow> ReadAsset(ReadTransaction& transaction, const std::string& id) {
  FETTLE_ASSIGN_OR_RETURN(const Rows rows,
                          transaction.Query("SELECT change, head FROM assets WHERE id = $1", {id}));
  AssetRow asset;
  if (rows.empty()) return asset;
  asset.version = rows[0][0].integer;
  FETTLE_RETURN_IF_ERROR(Parse(rows[0][1].bytes, asset.head));
  return asset;
}

absl::StatusOr<StoredAsset> ReadHead(ReadTransaction& transaction, const std::string& id) {
  FETTLE_ASSIGN_OR_RETURN(AssetRow row, ReadAsset(transaction, id));
  if (row.version == 0) return NoSuchAsset(id);
  return std::move(row.head);
}

absl::StatusOr<std::vector<std::int64_t>> ReadVersions(ReadTransaction& transaction,
                                                       std::span<const std::string> ids) {
  std::vector<std::vector<store::Value>> each;
  each.reserve(ids.size());
  for (const std::string& id : ids) each.push_back({id});
  FETTLE_ASSIGN_OR_RETURN(const std::vector<Rows> found,
                          transaction.QueryEach("SELECT change FROM assets WHERE id = $1", each));
  std::vector<std::int64_t> versions;
  versions.reserve(ids.size());
  for (const Rows& rows : found) versions.push_back(rows.empty() ? 0 : rows[0][0].integer);
  return versions;
}

absl::StatusOr<std::vector<std::string>> ReadAssetIds(ReadTransaction& transaction,
                                                      const Labels& labels,
                                                      const std::string& after, std::int64_t most) {
  FETTLE_ASSIGN_OR_RETURN(Rows rows, SelectAssets(transaction, labels, after, most, false));
  std::vector<std::string> ids;
  for (Row& row : rows) ids.push_back(std::move(row[0].bytes));
  return ids;
}

absl::StatusOr<Rows> ReadHeads(ReadTransaction& transaction, const Labels& labels,
                               const std::string& after, std::int64_t most) {
  return SelectAssets(transaction, labels, after, most, true);
}

absl::Status ParseHead(const Row& row, StoredAsset& head) { return Parse(row[1].bytes, head); }

absl::StatusOr<std::map<std::string, std::int64_t>> ReadPlaces(ReadTransaction& transaction,
                                                               const std::string& asset,
                                                               const std::string& prefix) {
  FETTLE_ASSIGN_OR_RETURN(
      Rows rows, transaction.Query(
                     "SELECT id, place FROM asset_events WHERE asset = $1 AND id >= $2 AND id < $3",
                     {asset, prefix, PastPrefix(prefix)}));
  std::map<std::string, std::int64_t> places;
  for (Row& row : rows) places.emplace(std::move(row[0].bytes), row[1].integer);
  return places;
}

absl::StatusOr<std::optional<EventRow>> ReadEvent(ReadTransaction& transaction,
                                                  const std::string& asset, const std::string& id) {
  FETTLE_ASSIGN_OR_RETURN(auto rows,
                          SelectEvents(transaction, "asset = $1 AND id = $2", {asset, id}));
  if (rows.empty()) return std::nullopt;
  return std::move(rows[0]);
}

absl::StatusOr<std::vector<EventRow>> ReadEventsFrom(ReadTransaction& transaction,
                                                     const std::string& asset,
                                                     std::int64_t sequence, std::int64_t most) {
  return SelectEvents(transaction,
                      "asset = $1 AND sequence >= $2 AND sequence < $3 ORDER BY sequence",
                      {asset, sequence, sequence + most});
}

absl::StatusOr<std::vector<EventRow>> ReadReports(ReadTransaction& transaction,
                                                  const std::string& asset, std::int64_t from,
                                                  std::int64_t until) {
  return SelectEvents(transaction, "asset = $1 AND place >= $2 AND place < $3",
                      {asset, from, until});
}

absl::StatusOr<std::optional<Checkpoint>> ReadCheckpointBefore(ReadTransaction& transaction,
                                                               const std::string& asset,
                                                               std::int64_t place) {
  // Sorted here, since a planner may take the index of ids for that, and read the whole log.
  FETTLE_ASSIGN_OR_RETURN(
      auto rows, SelectEvents(transaction,
                              "asset = $1 AND place = (SELECT MAX(place) FROM asset_events "
                              "WHERE asset = $1 AND place >= 0 AND place < $2)",
                              {asset, place}));
  if (rows.empty()) return std::nullopt;
  const auto id = [](const EventRow& row) -> const std::string& { return row.event.event_id(); };
  return std::ranges::min_element(rows, {}, id)->note.checkpoint();
}

absl::StatusOr<std::int64_t> ReadLastChange(ReadTransaction& transaction) {
  FETTLE_ASSIGN_OR_RETURN(const Rows rows,
                          transaction.Query("SELECT MAX(change) FROM asset_events", {}));
  return rows[0][0].integer;
}

absl::StatusOr<std::vector<Change>> ReadChangesAfter(ReadTransaction& transaction,
                                                     std::int64_t number, std::int64_t most) {
  FETTLE_ASSIGN_OR_RETURN(
      Rows rows, transaction.Query("SELECT change, asset FROM asset_events WHERE change > $1 "
                                   "ORDER BY change LIMIT $2",
                                   {number, most}));
  std::vector<Change> changes;
  for (Row& row : rows) changes.push_back({row[0].integer, std::move(row[1].bytes)});
  return changes;
}

absl::StatusOr<EventRow> ReadChange(ReadTransaction& transaction, std::int64_t number) {
  FETTLE_ASSIGN_OR_RETURN(auto rows, SelectEvents(transaction, "change = $1", {number}));
  if (rows.empty()) return absl::DataLossError("an event is missing from the store");
  return std::move(rows[0]);
}

void RowChanges::AddEvent(const EventRow& row) {
  added_.push_back({row.event.sequence(), row.event.event_id(), row.place,
                    row.note.SerializeAsString(), row.event.SerializeAsString()});
}

void RowChanges::UpdateEvent(const EventRow& row) {
  updated_.push_back({row.change, row.place != kNowhere, row.note.SerializeAsString()});
}

void RowChanges::SetHead(const StoredAsset& old, const StoredAsset& head) {
  head_ = head.SerializeAsString();
  old_labels_ = LabelTexts(old.record().labels(), head.record().labels());
  new_labels_ = LabelTexts(head.record().labels(), old.record().labels());
  new_policies_.assign(head.policies().begin() + old.policies_size(), head.policies().end());
}

void RowChanges::Delete(const StoredAsset& old, const v1::Event& notice) {
  AddEvent({.event = notice});
  old_labels_ = LabelTexts(old.record().labels());
  old_policies_.assign(old.policies().begin(), old.policies().end());
}

void RowChanges::Write(store::WriteTransaction& transaction, const std::string& asset,
                       std::int64_t& last_change) const {
  if (empty()) return;
  for (const std::string& label : old_labels_) {
    transaction.Execute("DELETE FROM asset_labels WHERE label = $1 AND asset = $2", {label, asset});
  }
  if (!head_) {
    WriteDeletion(transaction, asset, ++last_change);
    return;
  }
  for (const std::string& label : new_labels_) {
    transaction.Execute("INSERT INTO asset_labels (label, asset) VALUES ($1, $2)", {label, asset});
  }
  for (const std::string& policy : new_policies_) {
    transaction.Execute("INSERT INTO asset_policies (policy, asset) VALUES ($1, $2)",
                        {policy, asset});
  }
  for (const Updated& row : updated_) {
    // To set the place anew would rewrite its index too.
    transaction.Execute(row.in_force
                            ? "UPDATE asset_events SET note = $2 WHERE change = $1"
                            : "UPDATE asset_events SET note = $2, place = -1 WHERE change = $1",
                        {row.change, Blob{row.note}});
  }
  for (const Added& row : added_) {
    transaction.Execute(kInsertEvent, {++last_change, asset, row.sequence, row.id, row.place,
                                       Blob{row.note}, Blob{row.event}});
  }
  transaction.Execute(
      "INSERT INTO assets (id, change, head) VALUES ($1, $2, $3) "
      "ON CONFLICT (id) DO UPDATE SET change = excluded.change, head = excluded.head",
      {asset, last_change, Blob{*head_}});
}

// The notice belongs to no asset. It also keeps the highest change number from being used again.
void RowChanges::WriteDeletion(store::WriteTransaction& transaction, const std::string& asset,
                               std::int64_t change) const {
  for (const std::string& policy : old_policies_) {
    transaction.Execute("DELETE FROM asset_policies WHERE policy = $1 AND asset = $2",
                        {policy, asset});
  }
  transaction.Execute("DELETE FROM asset_events WHERE asset = $1", {asset});
  transaction.Execute("DELETE FROM assets WHERE id = $1", {asset});
  const std::string none;
  transaction.Execute(kInsertEvent,
                      {change, none, change, none, kNowhere, Blob{none}, Blob{added_[0].event}});
}

}  // namespace fettle::server
