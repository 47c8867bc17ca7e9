// One asset's log while it is being written to: what is stored, with the new events laid over it.
//
// It reads only what it needs. A report that follows all others starts from the checkpoint in the
// asset's head, and a late one from the checkpoint just before its place, so neither costs more for
// a longer history.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/assets/advice.h"
#include "server/assets/rows.h"

namespace fettle::server {

// Who writes, and when.
struct Receipt {
  std::string caller;
  absl::Time time;
};

// A method that refuses leaves the log as it was. All but `Create` need the asset to exist.
class AssetLog {
 public:
  AssetLog(store::ReadTransaction& transaction, Advisers& advisers, const Receipt& receipt,
           const std::string& id, StoredAsset head);

  bool exists() const { return head_.has_record(); }
  const v1::Asset& record() const { return head_.record(); }
  absl::StatusOr<const Adviser*> adviser() { return advisers_.Find(record().policy()); }

  // Returns whether the asset is new.
  absl::StatusOr<bool> Create(const v1::CreateAssetRequest& request, v1::Asset& reply);

  // `most_idle` is that of `AdviseNow`.
  absl::StatusOr<v1::Event> Record(const v1::RecordEventRequest& request, int most_idle);

  // For many at a time. These do not look for a repeat: the asset, or the
  // event's id, must be new. `instant` is that of `EventNote`. `Add` returns whether it surprises.
  absl::StatusOr<Advice> Begin(const v1::CreateAssetRequest& request, int most_idle);
  absl::StatusOr<bool> Add(const v1::RecordEventRequest& request, int most_idle, bool instant);
  // The stored events whose ids start with `prefix`, by id, each with its place.
  absl::StatusOr<std::map<std::string, std::int64_t>> PlacesOf(const std::string& prefix);
  // Leaves the store as it is.
  void Discard() { added_.clear(); }

  absl::StatusOr<v1::Event> Label(const v1::LabelAssetRequest& request);

  // Returns whether it has added an event.
  absl::StatusOr<bool> Move(const v1::MoveAssetsRequest& request,
                            v1::MoveAssetsResponse::Outcome& outcome);
  void Delete();

  // How many steps and reports it has replayed.
  std::int64_t work() const { return work_; }

  RowChanges Changes() const;

 private:
  struct Entry : EventRow {
    bool changed = false;
  };
  // The reports in force at one place, by id. The first holds the checkpoint.
  using Moment = std::map<std::string_view, Entry*>;

  struct Replayed {
    Replay replay;
    std::vector<std::pair<Entry*, Checkpoint>> checkpoints;
  };

  // A retraction that a correction undoes.
  struct Undoing {
    std::string retracted_id;
    Entry* retracted = nullptr;  // Null until it arrives.
    std::string correction_id;
    Entry* surplus = nullptr;  // Brings the same event back a second time, and so must go.
  };

  // Null if there is none.
  absl::StatusOr<Entry*> Find(const std::string& event_id);
  absl::Status LoadFrom(std::int64_t place);
  void Put(Entry& entry, std::int64_t place);

  v1::Event NewEvent(v1::Event::Kind kind, const std::string& id, const Labels& annotations) const;
  v1::Event NewCreation(const v1::CreateAssetRequest& request) const;
  v1::Event NewReport(const v1::RecordEventRequest& request) const;
  // The first reply, if `event` is a repeat.
  absl::StatusOr<std::optional<v1::Event>> FindRepeat(const v1::Event& event);
  void Append(Entry& entry);
  absl::StatusOr<Advice> AdviseOnLatest(int most_idle = kMaxIdleSteps);
  // Refuses a model whose units or steps differ from those of any that the log has used.
  absl::Status CheckSameTerms(const ModelEntry& to);

  absl::StatusOr<const Entry*> AddReport(v1::Event event, int most_idle, bool instant);
  absl::StatusOr<std::int64_t> PlaceOf(const v1::Report& report, const Calendar& calendar) const;
  // The stored event that `event` puts out of force, if any.
  absl::StatusOr<Entry*> FindAmended(const v1::Event& event);
  absl::Status CheckNoCycle(const v1::Event& event);
  // If `event` is the later to arrive of a retraction and its correction.
  absl::StatusOr<std::optional<Undoing>> FindUndoing(const v1::Event& event, const Entry* amended);
  // The event, or what has come of it by amendments. Null if none of those is in force.
  absl::StatusOr<Entry*> FindSuccessorInForce(const std::string& event_id);
  void NoteUndoing(const Undoing& undoing, Entry& entry);
  void NoteAmendments(Entry& entry, Entry* amended);
  // That of an event, which is null if it has not arrived, for writing.
  Amendment& AmendmentOf(const std::string& event_id, Entry* entry);
  // Warns of what the new entry has brought about, and returns whether that is a surprise.
  bool Remark(const Replayed& replayed, Entry& entry) const;

  // Changes nothing. An error at `own_place` is left as it is, and any other says where it lies.
  absl::StatusOr<Replayed> ReplayFrom(std::int64_t place, const ModelEntry& model,
                                      std::int64_t own_place);
  void Keep(Replayed& replayed);

  store::ReadTransaction& transaction_;
  Advisers& advisers_;
  const Receipt& receipt_;
  const std::string& id_;
  const StoredAsset stored_;
  StoredAsset head_;

  std::map<std::string, Entry> entries_;    // By id, those read or added so far.
  std::vector<const Entry*> added_;         // By sequence number.
  std::map<std::int64_t, Moment> moments_;  // By place: all from `loaded_from_` on.
  std::int64_t loaded_from_ = 0;
  std::optional<Checkpoint> base_;  // The last before `loaded_from_`.
  std::optional<v1::Event> deletion_;
  std::int64_t work_ = 0;
};

}  // namespace fettle::server
