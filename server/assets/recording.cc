// The part of `AssetLog` that takes a report: its place, and what it corrects or retracts.
//
// An event that any other amends is out of force for good, whichever came first. So the reports in
// force, and with them the belief, depend only on which events the log holds.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/base/errors.h"
#include "server/assets/asset_log.h"

namespace fettle::server {
namespace {

// Further than this is more likely a date or a slip of the finger than a step.
constexpr int kMaxStepsAhead = 10'000;
// Enough for any time zone that a clock mistakes for UTC.
constexpr absl::Duration kMaxClockLead = absl::Hours(24);
constexpr std::size_t kMaxAwaited = 1'000;
constexpr std::size_t kMaxEventsAtAPlace = 1'000;
constexpr int kMaxEvents = 1'000'000;
constexpr int kIdleStepsToMention = 100;

// Empty if it amends nothing.
const std::string& TargetOf(const v1::Report& report) {
  return report.has_corrects() ? report.corrects() : report.retracts();
}

absl::Status RetractedRetraction(const std::string& id) {
  return absl::FailedPreconditionError(fmt::format(
      "'{}' is a retraction, which cannot be retracted; record the event again under a new id",
      id));
}

// Two corrections of one event would both count, or else the order of their arrival would.
absl::Status CheckNotAmended(const v1::Report& report, const Amendment& earlier) {
  if (earlier.event_id().empty() || (earlier.retracts() && report.has_retracts())) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      fmt::format("'{0}' is already {1} by '{2}'; {3} '{2}' instead", TargetOf(report),
                  earlier.retracts() ? "retracted" : "corrected", earlier.event_id(),
                  report.has_retracts() ? "retract" : "correct"));
}

}  // namespace

absl::StatusOr<v1::Event> AssetLog::Record(const v1::RecordEventRequest& request, int most_idle) {
  v1::Event event = NewReport(request);
  FETTLE_ASSIGN_OR_RETURN(std::optional<v1::Event> repeat, FindRepeat(event));
  if (repeat) return *std::move(repeat);
  FETTLE_ASSIGN_OR_RETURN(const Entry* entry, AddReport(std::move(event), most_idle, false));
  v1::Event reply = entry->event;
  reply.set_amended_by(entry->note.amended_by().event_id());
  return reply;
}

absl::StatusOr<bool> AssetLog::Add(const v1::RecordEventRequest& request, int most_idle,
                                   bool instant) {
  FETTLE_ASSIGN_OR_RETURN(const Entry* entry, AddReport(NewReport(request), most_idle, instant));
  return entry->event.surprise();
}

v1::Event AssetLog::NewReport(const v1::RecordEventRequest& request) const {
  v1::Event event = NewEvent(v1::Event::KIND_REPORTED, request.event_id(), request.annotations());
  *event.mutable_report() = request.report();
  return event;
}

absl::StatusOr<const AssetLog::Entry*> AssetLog::AddReport(v1::Event event, int most_idle,
                                                           bool instant) {
  const std::string id = event.event_id();
  const v1::Report& report = event.report();
  if (event.sequence() > kMaxEvents) {
    return absl::FailedPreconditionError(
        fmt::format("{} is at the limit of {} events", event.asset(), kMaxEvents));
  }

  FETTLE_ASSIGN_OR_RETURN(const Adviser* current, adviser());
  FETTLE_ASSIGN_OR_RETURN(const Calendar calendar, Calendar::Of(head_.record(), *current->model));
  std::int64_t place = kNowhere;
  if (!report.has_retracts() && !head_.awaited().contains(id)) {
    FETTLE_ASSIGN_OR_RETURN(place, PlaceOf(report, calendar));
  }
  FETTLE_ASSIGN_OR_RETURN(Entry* const amended, FindAmended(event));
  FETTLE_ASSIGN_OR_RETURN(const std::optional<Undoing> undoing, FindUndoing(event, amended));
  // A second retraction's own event is out of force already.
  Entry* const ousted = undoing && undoing->surplus != nullptr ? undoing->surplus : amended;
  const std::int64_t ousted_place = ousted != nullptr ? ousted->place : kNowhere;
  std::int64_t first_place = std::numeric_limits<std::int64_t>::max();
  for (const std::int64_t touched : {place, ousted_place}) {
    if (touched != kNowhere) first_place = std::min(first_place, touched);
  }
  FETTLE_RETURN_IF_ERROR(LoadFrom(first_place));
  if (moments_.contains(place) && moments_[place].size() >= kMaxEventsAtAPlace) {
    return absl::FailedPreconditionError(fmt::format("{} is at the limit of {} events",
                                                     calendar.Describe(place), kMaxEventsAtAPlace));
  }

  Entry& entry = entries_[id];
  entry.event = std::move(event);
  entry.note.set_instant(instant);
  if (ousted != nullptr) Put(*ousted, kNowhere);
  Put(entry, place);
  absl::StatusOr<Replayed> replayed = ReplayFrom(first_place, *current->model, place);
  if (!replayed.ok()) {
    Put(entry, kNowhere);
    if (ousted != nullptr) Put(*ousted, ousted_place);
    entries_.erase(id);
    return replayed.status();
  }

  const bool surprise = Remark(*replayed, entry);
  NoteAmendments(entry, amended);
  if (undoing) NoteUndoing(*undoing, entry);
  Keep(*replayed);
  AdviseNow(head_, *current, replayed->replay, receipt_.time, most_idle).MoveTo(entry.event);
  entry.event.set_surprise(surprise);
  Append(entry);
  return &entry;
}

absl::StatusOr<std::int64_t> AssetLog::PlaceOf(const v1::Report& report,
                                               const Calendar& calendar) const {
  if (report.has_time()) {
    FETTLE_ASSIGN_OR_RETURN(const absl::Time time, TimeOf("time", report.time()));
    if (calendar.dated() && time > receipt_.time + kMaxClockLead) {
      return FieldError("time", fmt::format("{} is more than a day ahead of the daemon's clock, {}",
                                            TimeText(time), TimeText(receipt_.time)));
    }
    return calendar.PlaceOfTime("time", time);
  }
  if (!report.has_step()) return FieldError(calendar.dated() ? "time" : "step", "is needed");
  if (!calendar.dated() && report.step() > head_.latest().place() + kMaxStepsAhead) {
    return FieldError("step", fmt::format("{} is more than {} past the asset's last step, {}",
                                          report.step(), kMaxStepsAhead, head_.latest().place()));
  }
  return calendar.PlaceOfStep("step", report.step());
}

absl::StatusOr<AssetLog::Entry*> AssetLog::FindAmended(const v1::Event& event) {
  const v1::Report& report = event.report();
  const std::string& target = TargetOf(report);
  if (target.empty()) return nullptr;
  if (head_.awaited().contains(event.event_id())) {
    if (report.has_retracts() && head_.awaited().at(event.event_id()).retracts()) {
      return RetractedRetraction(event.event_id());
    }
    FETTLE_RETURN_IF_ERROR(CheckNoCycle(event));
  }
  FETTLE_ASSIGN_OR_RETURN(Entry* const amended, Find(target));
  if (amended != nullptr) {
    if (!amended->event.has_report()) {
      return absl::FailedPreconditionError(
          fmt::format("'{}' is no report, so it cannot be corrected or retracted", target));
    }
    if (report.has_retracts() && amended->event.report().has_retracts()) {
      return RetractedRetraction(target);
    }
    FETTLE_RETURN_IF_ERROR(CheckNotAmended(report, amended->note.amended_by()));
  } else if (head_.awaited().contains(target)) {
    FETTLE_RETURN_IF_ERROR(CheckNotAmended(report, head_.awaited().at(target)));
  } else if (head_.awaited().size() >= kMaxAwaited) {
    return absl::FailedPreconditionError(fmt::format(
        "'{}' has not arrived, and the limit of {} such events is reached", target, kMaxAwaited));
  }
  return amended;
}

absl::Status AssetLog::CheckNoCycle(const v1::Event& event) {
  for (const v1::Event* link = &event; !TargetOf(link->report()).empty();) {
    if (TargetOf(link->report()) == event.event_id()) {
      return absl::FailedPreconditionError(
          fmt::format("'{}' and '{}' would amend each other", event.event_id(), link->event_id()));
    }
    FETTLE_ASSIGN_OR_RETURN(const Entry* target, Find(TargetOf(link->report())));
    if (target == nullptr) break;
    link = &target->event;
  }
  return absl::OkStatus();
}

// An event may be retracted twice, but a correction of each retraction would bring it back twice.
absl::StatusOr<std::optional<AssetLog::Undoing>> AssetLog::FindUndoing(const v1::Event& event,
                                                                       const Entry* amended) {
  const auto& awaited = head_.awaited();
  Undoing undoing;
  if (event.report().has_retracts() && awaited.contains(event.event_id())) {
    undoing.retracted_id = event.report().retracts();
    undoing.correction_id = awaited.at(event.event_id()).event_id();
  } else if (amended != nullptr && amended->event.report().has_retracts()) {
    undoing.retracted_id = amended->event.report().retracts();
    undoing.correction_id = event.event_id();
  } else {
    return std::nullopt;
  }
  FETTLE_ASSIGN_OR_RETURN(undoing.retracted, Find(undoing.retracted_id));
  std::string earlier;
  if (undoing.retracted != nullptr) {
    earlier = undoing.retracted->note.amended_by().undone_by();
  } else if (awaited.contains(undoing.retracted_id)) {
    earlier = awaited.at(undoing.retracted_id).undone_by();
  }
  if (earlier.empty()) return undoing;
  if (!event.report().has_retracts()) {
    return absl::FailedPreconditionError(
        fmt::format("the retraction of '{0}' is already undone by '{1}', and '{2}' would count "
                    "beside it; correct '{1}' instead",
                    undoing.retracted_id, earlier, undoing.correction_id));
  }
  // Its correction came first, and was taken for that of any report.
  FETTLE_ASSIGN_OR_RETURN(const Entry* standing, FindSuccessorInForce(earlier));
  if (standing == nullptr) return undoing;
  FETTLE_ASSIGN_OR_RETURN(undoing.surplus, FindSuccessorInForce(undoing.correction_id));
  undoing.correction_id = earlier;
  return undoing;
}

absl::StatusOr<AssetLog::Entry*> AssetLog::FindSuccessorInForce(const std::string& event_id) {
  FETTLE_ASSIGN_OR_RETURN(Entry * entry, Find(event_id));
  while (entry != nullptr && entry->place == kNowhere) {
    const Entry& amended = *entry;
    if (amended.note.amended_by().event_id().empty()) return nullptr;
    FETTLE_ASSIGN_OR_RETURN(entry, Find(amended.note.amended_by().event_id()));
    // What put a surplus event out of force is no amendment of it.
    if (entry != nullptr && TargetOf(entry->event.report()) != amended.event.event_id()) {
      return nullptr;
    }
  }
  return entry;
}

void AssetLog::NoteUndoing(const Undoing& undoing, Entry& entry) {
  AmendmentOf(undoing.retracted_id, undoing.retracted).set_undone_by(undoing.correction_id);
  if (undoing.surplus == nullptr) return;
  const std::string& surplus_id = undoing.surplus->event.event_id();
  Amendment& amendment = AmendmentOf(surplus_id, undoing.surplus);
  amendment.set_event_id(entry.event.event_id());
  amendment.set_retracts(true);
  undoing.surplus->note.clear_checkpoint();
  entry.event.add_warnings(
      fmt::format("'{}' no longer counts, since '{}' has brought '{}' back already.", surplus_id,
                  undoing.correction_id, undoing.retracted_id));
}

Amendment& AssetLog::AmendmentOf(const std::string& event_id, Entry* entry) {
  if (entry == nullptr) return (*head_.mutable_awaited())[event_id];
  entry->changed = true;
  return *entry->note.mutable_amended_by();
}

void AssetLog::NoteAmendments(Entry& entry, Entry* amended) {
  auto& awaited = *head_.mutable_awaited();
  if (const auto own = awaited.find(entry.event.event_id()); own != awaited.end()) {
    *entry.note.mutable_amended_by() = own->second;
    awaited.erase(own);
  }
  const v1::Report& report = entry.event.report();
  if (TargetOf(report).empty()) return;
  Amendment& amendment = AmendmentOf(TargetOf(report), amended);
  if (!amendment.event_id().empty()) return;
  amendment.set_event_id(entry.event.event_id());
  amendment.set_retracts(report.has_retracts());
  if (amended != nullptr) amended->note.clear_checkpoint();
}

bool AssetLog::Remark(const Replayed& replayed, Entry& entry) const {
  v1::Event& event = entry.event;
  const Calendar& calendar = replayed.replay.calendar();
  bool surprise = false;
  for (const auto& [holder, checkpoint] : replayed.checkpoints) {
    const Checkpoint& old = holder->note.checkpoint();
    const bool own = checkpoint.place() == entry.place;
    if (checkpoint.surprise() && !own && !old.surprise() && !surprise) {
      event.add_warnings(fmt::format("The report at {} is now a surprise.",
                                     calendar.Describe(checkpoint.place())));
    }
    surprise |= checkpoint.surprise() && (own || !old.surprise());
    const v1::Report& report = holder->event.report();
    const bool acts = !report.action().empty() || !report.control().empty();
    if (checkpoint.extra_moves() > old.extra_moves() && acts && !holder->note.instant()) {
      event.add_warnings(fmt::format(
          "The action at {} comes with others within one step, so it counts as a move of its own "
          "that takes no time.",
          calendar.Describe(checkpoint.place())));
    }
  }
  const std::int64_t skipped = entry.place - head_.latest().place() - 1;
  if (!calendar.dated() && skipped >= kIdleStepsToMention) {
    event.add_warnings(fmt::format("The {} steps before this one have no report.", skipped));
  }
  return surprise;
}

}  // namespace fettle::server
