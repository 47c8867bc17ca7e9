#include "server/assets/asset_log.h"

#include <fmt/core.h>
#include <google/protobuf/util/message_differencer.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "core/base/errors.h"
#include "server/assets/sameness.h"

namespace fettle::server {
namespace {

using google::protobuf::util::MessageDifferencer;

bool SameStart(const ModelEntry& model, const v1::Asset& asset,
               const v1::CreateAssetRequest& request) {
  return SameBelief(model, asset.first_belief(), request.first_belief()) &&
         asset.has_start_time() == request.has_start_time() &&
         asset.start_time() == request.start_time();
}

absl::Status Prefixed(const std::string& prefix, const absl::Status& status) {
  if (absl::IsUnavailable(status) || absl::IsDataLoss(status)) return status;
  return absl::FailedPreconditionError(prefix + ": " + std::string(status.message()));
}

absl::Status CompareTerms(const v1::Asset& asset, const ModelEntry& from, const ModelEntry& to) {
  const v1::ModelOutline& old = from.record.outline();
  const v1::ModelOutline& next = to.record.outline();
  if (!asset.has_start_time() && old.has_step_length() && next.has_step_length() &&
      old.step_length() != next.step_length()) {
    return absl::FailedPreconditionError(
        "the units differ: the log counts in steps, and the new model has another step_length");
  }
  return ExpectSameUnits(old, next);
}

v1::Answer Briefly(v1::Answer answer) {
  answer.clear_alternatives();
  return answer;
}

v1::Answer ChoiceIn(const v1::Answer& answer) {
  v1::Answer choice;
  choice.set_action(answer.action());
  choice.set_inspection(answer.inspection());
  *choice.mutable_control() = answer.control();
  if (answer.action().empty() && answer.has_choice()) choice.set_choice(answer.choice());
  return choice;
}

}  // namespace

AssetLog::AssetLog(store::ReadTransaction& transaction, Advisers& advisers, const Receipt& receipt,
                   const std::string& id, StoredAsset head)
    : transaction_(transaction),
      advisers_(advisers),
      receipt_(receipt),
      id_(id),
      stored_(std::move(head)),
      head_(stored_) {
  if (!head_.has_latest()) return;
  base_ = head_.latest();
  loaded_from_ = head_.latest().place() + 1;
}

absl::StatusOr<bool> AssetLog::Create(const v1::CreateAssetRequest& request, v1::Asset& reply) {
  const bool is_new = !exists();
  Advice advice;
  if (is_new) {
    FETTLE_ASSIGN_OR_RETURN(advice, Begin(request, kMaxIdleSteps));
  } else {
    FETTLE_ASSIGN_OR_RETURN(const Adviser* current, adviser());
    if (absl::IsAlreadyExists(FindRepeat(NewCreation(request)).status()) ||
        !SameStart(*current->model, record(), request)) {
      return absl::AlreadyExistsError(
          fmt::format("{} exists, and was created with other content", record().name()));
    }
    FETTLE_ASSIGN_OR_RETURN(advice, AdviseOnLatest());
  }
  std::move(advice).MoveTo(reply = record());
  return is_new;
}

absl::StatusOr<Advice> AssetLog::Begin(const v1::CreateAssetRequest& request, int most_idle) {
  v1::Event event = NewCreation(request);
  v1::Asset& made = *head_.mutable_record();
  made.set_name(event.asset());
  made.set_policy(request.policy());
  *made.mutable_labels() = request.labels();
  if (request.has_first_belief()) *made.mutable_first_belief() = request.first_belief();
  if (request.has_start_time()) *made.mutable_start_time() = request.start_time();
  *made.mutable_create_time() = event.receive_time();
  head_.add_policies(request.policy());
  absl::StatusOr<Advice> advice = AdviseOnLatest(most_idle);
  if (!advice.ok()) {
    head_.Clear();
    return advice;
  }
  Entry& entry = entries_[""];
  Advice(*advice).MoveTo(entry.event = std::move(event));
  Append(entry);
  return advice;
}

absl::StatusOr<std::map<std::string, std::int64_t>> AssetLog::PlacesOf(const std::string& prefix) {
  if (!stored_.has_record()) return std::map<std::string, std::int64_t>();
  return ReadPlaces(transaction_, id_, prefix);
}

absl::StatusOr<v1::Event> AssetLog::Label(const v1::LabelAssetRequest& request) {
  v1::Event event = NewEvent(v1::Event::KIND_LABELLED, request.event_id(), request.annotations());
  *event.mutable_labels() = request.labels();
  *event.mutable_removed_labels() = request.removed_labels();
  FETTLE_ASSIGN_OR_RETURN(std::optional<v1::Event> repeat, FindRepeat(event));
  if (repeat) return *std::move(repeat);

  Labels labels = record().labels();
  for (const std::string& key : request.removed_labels()) labels.erase(key);
  for (const auto& [key, value] : request.labels()) labels[key] = value;
  FETTLE_RETURN_IF_ERROR(CheckLabels(labels));
  FETTLE_ASSIGN_OR_RETURN(Advice advice, AdviseOnLatest());
  Entry& entry = entries_[request.event_id()];
  *entry.note.add_held()->mutable_labels() = record().labels();
  *head_.mutable_record()->mutable_labels() = labels;
  std::move(advice).MoveTo(entry.event = std::move(event));
  Append(entry);
  return entry.event;
}

absl::StatusOr<bool> AssetLog::Move(const v1::MoveAssetsRequest& request,
                                    v1::MoveAssetsResponse::Outcome& outcome) {
  FETTLE_ASSIGN_OR_RETURN(const Adviser* from, advisers_.Find(record().policy()));
  FETTLE_ASSIGN_OR_RETURN(const Adviser* to, advisers_.Find(request.policy()));
  v1::Event event = NewEvent(v1::Event::KIND_MOVED, request.event_id(), request.annotations());
  event.set_previous_policy(record().policy());
  event.set_policy(request.policy());
  if (!request.preview()) {
    FETTLE_ASSIGN_OR_RETURN(const std::optional<v1::Event> repeat, FindRepeat(event));
    outcome.set_moved(repeat.has_value());
  }
  FETTLE_ASSIGN_OR_RETURN(const Advice before, AdviseOnLatest());
  if (before.recommendation) *outcome.mutable_before() = Briefly(*before.recommendation);
  if (outcome.moved() || from == to) {
    if (outcome.has_before()) *outcome.mutable_after() = outcome.before();
    return false;
  }

  const std::string refused =
      fmt::format("{} cannot move to {}", record().name(), request.policy());
  const bool same_model = from->model->record.name() == to->model->record.name();
  const absl::Status terms = same_model ? absl::OkStatus() : CheckSameTerms(*to->model);
  if (!terms.ok()) return Prefixed(refused, terms);
  const std::int64_t first_place = same_model ? loaded_from_ : 0;
  FETTLE_RETURN_IF_ERROR(LoadFrom(first_place));
  absl::StatusOr<Replayed> replayed = ReplayFrom(first_place, *to->model, kNowhere);
  if (!replayed.ok()) return Prefixed(refused, replayed.status());
  if (!request.preview()) Keep(*replayed);
  Advice after = AdviseNow(head_, *to, replayed->replay, receipt_.time);
  if (after.recommendation) *outcome.mutable_after() = Briefly(*after.recommendation);
  outcome.set_changed(
      !MessageDifferencer::Equals(ChoiceIn(outcome.before()), ChoiceIn(outcome.after())));
  if (request.preview()) return false;

  head_.mutable_record()->set_policy(request.policy());
  if (std::ranges::count(head_.policies(), request.policy()) == 0) {
    head_.add_policies(request.policy());
  }
  Entry& entry = entries_[request.event_id()];
  std::move(after).MoveTo(entry.event = std::move(event));
  Append(entry);
  outcome.set_moved(true);
  return true;
}

void AssetLog::Delete() {
  v1::Event& notice = deletion_.emplace(NewEvent(v1::Event::KIND_DELETED, "", {}));
  *notice.mutable_labels() = record().labels();
}

RowChanges AssetLog::Changes() const {
  RowChanges changes;
  if (deletion_) changes.Delete(stored_, *deletion_);
  if (added_.empty()) return changes;
  for (const Entry* entry : added_) changes.AddEvent(*entry);
  for (const auto& [id, entry] : entries_) {
    if (entry.changed && entry.change != 0) changes.UpdateEvent(entry);
  }
  changes.SetHead(stored_, head_);
  return changes;
}

absl::StatusOr<AssetLog::Entry*> AssetLog::Find(const std::string& event_id) {
  if (const auto known = entries_.find(event_id); known != entries_.end()) return &known->second;
  if (!stored_.has_record()) return nullptr;
  FETTLE_ASSIGN_OR_RETURN(std::optional<EventRow> row, ReadEvent(transaction_, id_, event_id));
  if (!row) return nullptr;
  return &entries_.emplace(event_id, Entry{*std::move(row)}).first->second;
}

absl::Status AssetLog::LoadFrom(std::int64_t place) {
  if (place >= loaded_from_) return absl::OkStatus();
  FETTLE_ASSIGN_OR_RETURN(auto rows, ReadReports(transaction_, id_, place, loaded_from_));
  FETTLE_ASSIGN_OR_RETURN(base_, ReadCheckpointBefore(transaction_, id_, place));
  for (EventRow& row : rows) {
    const std::string id = row.event.event_id();
    auto& [key, entry] = *entries_.try_emplace(id, Entry{std::move(row)}).first;
    moments_[entry.place][key] = &entry;
  }
  loaded_from_ = place;
  return absl::OkStatus();
}

void AssetLog::Put(Entry& entry, std::int64_t place) {
  if (const auto moment = moments_.find(entry.place); moment != moments_.end()) {
    moment->second.erase(entry.event.event_id());
    if (moment->second.empty()) moments_.erase(moment);
  }
  entry.place = place;
  if (place != kNowhere) moments_[place][entry.event.event_id()] = &entry;
}

v1::Event AssetLog::NewEvent(v1::Event::Kind kind, const std::string& id,
                             const Labels& annotations) const {
  v1::Event event;
  event.set_asset(kAssetPrefix + id_);
  event.set_name(event.asset() + kEventInfix + id);
  event.set_event_id(id);
  event.set_kind(kind);
  event.set_sequence(exists() ? record().event_count() + 1 : 0);
  // Replicas' clocks differ, and a log's times must not run backwards.
  *event.mutable_receive_time() = std::max(TimestampOf(receipt_.time), record().update_time());
  event.set_caller(receipt_.caller);
  *event.mutable_annotations() = annotations;
  event.set_policy(record().policy());
  return event;
}

v1::Event AssetLog::NewCreation(const v1::CreateAssetRequest& request) const {
  v1::Event event = NewEvent(v1::Event::KIND_CREATED, "", request.annotations());
  event.set_policy(request.policy());
  *event.mutable_labels() = request.labels();
  return event;
}

absl::StatusOr<std::optional<v1::Event>> AssetLog::FindRepeat(const v1::Event& event) {
  FETTLE_ASSIGN_OR_RETURN(const Entry* earlier, Find(event.event_id()));
  if (earlier == nullptr) {
    if (event.has_report() || !head_.awaited().contains(event.event_id())) return std::nullopt;
    return absl::AlreadyExistsError(
        fmt::format("'{}' is the id of a report that is awaited", event.event_id()));
  }
  FETTLE_ASSIGN_OR_RETURN(const Adviser* current, adviser());
  if (!SameContent(*current->model, earlier->event, event)) {
    return absl::AlreadyExistsError(
        fmt::format("{} already has an event '{}' with other content; to change it, send a new "
                    "event that corrects it",
                    event.asset(), event.event_id()));
  }
  v1::Event reply = EventRow(*earlier).ToReply();
  reply.set_repeated(true);
  if (reply.sequence() < record().event_count()) {
    reply.add_warnings("This is the reply that the event first got, and the log has grown since.");
  }
  return reply;
}

void AssetLog::Append(Entry& entry) {
  head_.mutable_record()->set_event_count(entry.event.sequence());
  *head_.mutable_record()->mutable_update_time() = entry.event.receive_time();
  *entry.note.add_held()->mutable_labels() = record().labels();
  added_.push_back(&entry);
}

absl::StatusOr<Advice> AssetLog::AdviseOnLatest(int most_idle) {
  FETTLE_ASSIGN_OR_RETURN(const Adviser* current, adviser());
  FETTLE_ASSIGN_OR_RETURN(Replay replay, Replay::From(head_, *current->model));
  const int first_step = replay.step();
  Advice advice = AdviseNow(head_, *current, replay, receipt_.time, most_idle);
  work_ += replay.step() - first_step;
  return advice;
}

absl::Status AssetLog::CheckSameTerms(const ModelEntry& to) {
  absl::Status status;
  // It goes on after an error, so that all the policies that are not at hand are fetched at once.
  for (const std::string& policy : head_.policies()) {
    const absl::StatusOr<const Adviser*> used = advisers_.Find(policy);
    status.Update(used.ok() ? CompareTerms(record(), *(*used)->model, to) : used.status());
  }
  return status;
}

absl::StatusOr<AssetLog::Replayed> AssetLog::ReplayFrom(std::int64_t place, const ModelEntry& model,
                                                        std::int64_t own_place) {
  auto moment = moments_.lower_bound(place);
  const Checkpoint* start = base_ ? &*base_ : nullptr;
  if (moment != moments_.begin()) {
    start = &std::prev(moment)->second.begin()->second->note.checkpoint();
  }
  FETTLE_ASSIGN_OR_RETURN(Replay replay, Replay::From(record(), model, start));
  Replayed replayed{std::move(replay)};
  for (std::vector<Told> reports; moment != moments_.end(); ++moment, reports.clear()) {
    for (const auto& [id, entry] : moment->second) {
      reports.push_back({id, &entry->event.report(), entry->note.instant()});
    }
    work_ += static_cast<std::int64_t>(reports.size()) - replayed.replay.step();
    absl::Status status = replayed.replay.Pass(moment->first, reports);
    work_ += replayed.replay.step();
    if (!status.ok()) {
      if (moment->first == own_place && reports.size() == 1) return status;
      return absl::Status(
          status.code(),
          fmt::format("at {}, with the event '{}'{}: {}",
                      replayed.replay.calendar().Describe(moment->first), reports[0].event_id,
                      reports.size() > 1 ? " and others" : "", std::string(status.message())));
    }
    replayed.checkpoints.emplace_back(moment->second.begin()->second, replayed.replay.Save());
  }
  return replayed;
}

void AssetLog::Keep(Replayed& replayed) {
  for (auto& [entry, checkpoint] : replayed.checkpoints) {
    *entry->note.mutable_checkpoint() = std::move(checkpoint);
    entry->changed = true;
  }
  if (!moments_.empty()) {
    *head_.mutable_latest() = moments_.rbegin()->second.begin()->second->note.checkpoint();
  } else if (base_) {
    *head_.mutable_latest() = *base_;
  } else {
    head_.clear_latest();
  }
}

}  // namespace fettle::server
