#include "server/assets/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/base/errors.h"
#include "core/rules/compile.h"
#include "server/assets/checks.h"
#include "server/assets/sameness.h"

namespace fettle::server {
namespace {

constexpr int kMaxStep = 2'000'000'000;
constexpr int kMaxDeedsInAStep = 4;
constexpr std::size_t kMaxReadingsAtAPlace = 10'000;

template <typename Map>
bool SameMap(const Map& a, const Map& b) {
  return a.size() == b.size() && std::all_of(a.begin(), a.end(), [&](const auto& item) {
           return b.contains(item.first) && b.at(item.first) == item.second;
         });
}

// The reports of one place as one happening. It views them.
class Merger {
 public:
  explicit Merger(const ModelEntry& model) : model_(model) {}

  absl::Status Add(const Told& told) {
    const v1::Report& report = *told.report;
    if (!report.action().empty()) {
      FETTLE_RETURN_IF_ERROR(Claim(actor_, told, "actions", happening_.action == report.action()));
      happening_.action = report.action();
    }
    if (!report.control().empty()) {
      const bool same = happening_.controls && SameMap(*happening_.controls, report.control());
      FETTLE_RETURN_IF_ERROR(Claim(controller_, told, "controls", same));
      happening_.controls = &report.control();
    }
    if (report.known_case() != v1::Report::KNOWN_NOT_SET) {
      const bool same = known_ != nullptr && SameState(model_, *known_, report);
      FETTLE_RETURN_IF_ERROR(Claim(witness_, told, "states", same));
      known_ = &report;
      happening_.state = report.state();
      happening_.point = report.has_point() ? &report.point() : nullptr;
    }
    for (const auto& [name, value] : report.observed()) {
      if (observed_.insert({name, value}).first->second == value) continue;
      return absl::FailedPreconditionError(fmt::format(
          "'{}' and another event give different values of '{}'; correct or retract one",
          told.event_id, name));
    }
    happening_.failed |= report.failed();
    return AddReadings(report);
  }

  Happening happening() const {
    Happening whole = happening_;
    whole.readings = readings_;
    if (!observed_.empty()) whole.observed = &observed_;
    return whole;
  }

 private:
  static absl::Status Claim(std::string_view& holder, const Told& told, std::string_view things,
                            bool same) {
    if (holder.empty()) holder = told.event_id;
    if (holder == told.event_id || same) return absl::OkStatus();
    return absl::FailedPreconditionError(
        fmt::format("the events '{}' and '{}' give different {}, and there can be only one; "
                    "correct or retract one of them",
                    holder, told.event_id, things));
  }

  absl::Status AddReadings(const v1::Report& report) {
    for (const v1::Reading& reading : report.readings()) {
      Sighting& sighting = readings_.emplace_back(Sighting{.inspection = reading.inspection()});
      if (reading.has_reading()) sighting.reading = reading.reading();
      if (reading.has_result()) sighting.result = reading.result();
      if (reading.has_sd()) sighting.sd = reading.sd();
    }
    if (readings_.size() <= kMaxReadingsAtAPlace) return absl::OkStatus();
    return FieldError(
        "readings", fmt::format("past the limit of {} at one step or time", kMaxReadingsAtAPlace));
  }

  const ModelEntry& model_;
  Happening happening_;
  const v1::Report* known_ = nullptr;  // One that gives the state.
  std::vector<Sighting> readings_;
  Labels observed_;
  std::string_view actor_;  // Each the first event that gave such a thing.
  std::string_view controller_;
  std::string_view witness_;
};

bool Acts(const v1::Report& report, const std::string& idle) {
  return (!report.action().empty() && report.action() != idle) || !report.control().empty();
}

// Records that have only a date give the same time to what was found and to what was then done.
absl::Status CheckOrderIsKnown(std::span<const Told> reports, const std::string& idle) {
  const auto actor =
      std::ranges::find_if(reports, [&](const Told& t) { return Acts(*t.report, idle); });
  if (actor == reports.end()) return absl::OkStatus();
  for (const Told& told : reports) {
    const v1::Report& report = *told.report;
    const bool sees = !report.readings().empty() || report.failed() || !report.observed().empty() ||
                      report.known_case() != v1::Report::KNOWN_NOT_SET;
    if (!sees || Acts(report, idle)) continue;
    return absl::FailedPreconditionError(
        fmt::format("it is not known whether '{}' was seen before or after the action of '{}'; "
                    "give them different times",
                    told.event_id, actor->event_id));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Calendar> Calendar::Of(const v1::Asset& asset, const ModelEntry& model) {
  Calendar calendar;
  if (!asset.has_start_time()) return calendar;
  if (!model.record.outline().has_step_length()) {
    return absl::FailedPreconditionError(fmt::format(
        "a dated asset needs a model with a step_length, and {} has none", model.record.name()));
  }
  FETTLE_ASSIGN_OR_RETURN(calendar.start_, TimeOf("start_time", asset.start_time()));
  const google::protobuf::Duration& length = model.record.outline().step_length();
  calendar.step_length_ = absl::Seconds(length.seconds()) + absl::Nanoseconds(length.nanos());
  return calendar;
}

absl::StatusOr<std::int64_t> Calendar::PlaceOfStep(std::string_view field, int step) const {
  if (dated()) return FieldError(field, "this asset is dated, so it needs a time and not a step");
  if (step < 0) return FieldError(field, "must be at least 0");
  return step;
}

absl::StatusOr<std::int64_t> Calendar::PlaceOfTime(std::string_view field, absl::Time time) const {
  if (!start_) {
    return FieldError(field, "this asset has no start time, so it needs a step and not a time");
  }
  if (time < *start_) {
    return FieldError(field, fmt::format("{} is before the asset's start, {}", TimeText(time),
                                         TimeText(*start_)));
  }
  return absl::ToInt64Microseconds(time - *start_);
}

absl::Time Calendar::TimeAt(std::int64_t place) const {
  return start_.value_or(absl::UnixEpoch()) + absl::Microseconds(place);
}

std::int64_t Calendar::StepAt(std::int64_t place) const {
  // The division saturates.
  return dated() ? (absl::Microseconds(place) + step_length_ / 2) / step_length_ : place;
}

std::string Calendar::Describe(std::int64_t place) const {
  return dated() ? TimeText(TimeAt(place)) : fmt::format("step {}", place);
}

absl::StatusOr<Replay> Replay::From(const v1::Asset& asset, const ModelEntry& model,
                                    const Checkpoint* checkpoint) {
  FETTLE_ASSIGN_OR_RETURN(const Calendar calendar, Calendar::Of(asset, model));
  auto tracker = checkpoint != nullptr ? model.compiled->Resume(checkpoint->belief())
                                       : model.compiled->Track(asset.first_belief());
  if (!tracker.ok()) return WithinField("first_belief", tracker.status());
  Replay replay(model, calendar, *std::move(tracker));
  if (checkpoint == nullptr) return replay;
  replay.step_ = checkpoint->belief().step();
  replay.state_.set_place(checkpoint->place());
  replay.state_.set_action(checkpoint->action());
  *replay.state_.mutable_controls() = checkpoint->controls();
  replay.state_.set_deeds(checkpoint->deeds());
  replay.state_.set_extra_moves(checkpoint->extra_moves());
  replay.state_.set_surprise(checkpoint->surprise());
  return replay;
}

absl::Status Replay::Pass(std::int64_t place, std::span<const Told> reports) {
  Merger merger(*model_);
  for (const Told& told : reports) FETTLE_RETURN_IF_ERROR(merger.Add(told));
  Happening happening = merger.happening();
  if (calendar_.StepAt(place) != calendar_.StepAt(state_.place())) state_.clear_deeds();
  state_.set_place(place);
  state_.set_surprise(false);
  if (calendar_.dated()) {
    FETTLE_RETURN_IF_ERROR(CheckOrderIsKnown(reports, model_->record.outline().idle()));
    return PassDated(place, happening, std::ranges::any_of(reports, &Told::instant));
  }
  if (place == 0 && (!happening.action.empty() || happening.controls != nullptr)) {
    return FieldError("action", "step 0 holds baseline readings, and the first move is step 1");
  }
  FETTLE_RETURN_IF_ERROR(IdleUntil(place - 1));
  happening.moves = place > 0;
  return Apply(happening);
}

absl::Status Replay::PassDated(std::int64_t place, Happening happening, bool instant) {
  if (happening.action == model_->record.outline().idle()) happening.action = {};
  const std::int64_t step = calendar_.StepAt(place);
  FETTLE_RETURN_IF_ERROR(IdleUntil(step - 1));
  FETTLE_ASSIGN_OR_RETURN(const std::optional<Order> order, OrderBy(happening.action));
  if (order) happening.action = {};
  const bool newly_failed = happening.failed && place > 0 && !Written().failed();
  const bool deed = !happening.action.empty() || happening.controls != nullptr || newly_failed;
  if (deed) FETTLE_RETURN_IF_ERROR(CountDeed(happening, newly_failed));
  happening.moves = step_ < step || deed;
  const int due_in = deed ? Written().due_in() : 0;
  FETTLE_RETURN_IF_ERROR(Apply(happening));
  while (step_ > step + (instant ? 0 : 1)) FETTLE_RETURN_IF_ERROR(TakeBackStep(due_in));
  return order ? Place(*order, static_cast<int>(step_ - step)) : absl::OkStatus();
}

// The model tells, by what the action would do to an asset that has nothing on order.
absl::StatusOr<std::optional<Replay::Order>> Replay::OrderBy(std::string_view action) const {
  if (!action.starts_with(kOrderPrefix)) return std::nullopt;
  FETTLE_ASSIGN_OR_RETURN(const auto trial, model_->compiled->Track({}));
  FETTLE_RETURN_IF_ERROR(trial->Apply({.moves = true, .action = action}).status());
  v1::Belief after;
  trial->Write(after);
  if (after.ordered().empty()) return std::nullopt;
  return Order{after.ordered(), after.due_in() + 1};
}

// A dated order takes no move, so that its lead time runs from its own step of the calendar.
absl::Status Replay::Place(const Order& order, int steps_ahead) {
  v1::Belief belief = Written();
  if (!belief.ordered().empty()) return absl::OkStatus();
  belief.set_ordered(order.action);
  belief.set_due_in(order.lead_time - steps_ahead);
  FETTLE_ASSIGN_OR_RETURN(tracker_, model_->compiled->Resume(belief));
  return absl::OkStatus();
}

// It goes by the calendar and not by the moves made, so that a late reading is never refused.
absl::Status Replay::CountDeed(const Happening& happening, bool newly_failed) {
  google::protobuf::Map<std::string, double> controls;
  if (happening.controls != nullptr) controls = *happening.controls;
  const bool repeats = state_.deeds() > 0 && !newly_failed && happening.action == state_.action() &&
                       SameMap(controls, state_.controls());
  if (repeats || state_.deeds() >= kMaxDeedsInAStep) {
    return absl::FailedPreconditionError(
        "the actions come faster than the model's steps, each of which has one; report an action "
        "once a step, or use a model with a shorter step_length");
  }
  state_.set_deeds(state_.deeds() + 1);
  state_.mutable_controls()->swap(controls);
  return absl::OkStatus();
}

// Running further ahead of the calendar would skip the wear of the steps to come.
absl::Status Replay::TakeBackStep(int earlier_due_in) {
  state_.set_extra_moves(state_.extra_moves() + 1);
  v1::Belief belief = Written();
  belief.set_step(--step_);
  belief.set_steps_since_inspection(std::max(0, belief.steps_since_inspection() - 1));
  if (!belief.ordered().empty()) belief.set_due_in(earlier_due_in);
  FETTLE_ASSIGN_OR_RETURN(tracker_, model_->compiled->Resume(belief));
  return absl::OkStatus();
}

absl::Status Replay::IdleUntil(std::int64_t step) {
  if (step - step_ > kMaxIdleSteps || step > kMaxStep) {
    return absl::OutOfRangeError(
        fmt::format("from step {} to step {} is past the limit of {} steps without a report", step_,
                    step, kMaxIdleSteps));
  }
  while (step_ < step) {
    const absl::Status status = Apply({.moves = true});
    if (status.ok()) continue;
    return absl::FailedPreconditionError(fmt::format("nothing is reported for step {}: {}",
                                                     step_ + 1, std::string(status.message())));
  }
  return absl::OkStatus();
}

absl::Status Replay::Apply(Happening happening) {
  if (!happening.moves) happening.action = state_.action();
  FETTLE_ASSIGN_OR_RETURN(const bool surprise, tracker_->Apply(happening));
  if (surprise) state_.set_surprise(true);
  if (!happening.moves) return absl::OkStatus();
  state_.mutable_action()->assign(happening.action);
  if (++step_ <= calendar_.StepAt(state_.place()) + 1) state_.clear_extra_moves();
  return absl::OkStatus();
}

v1::Belief Replay::Written() const {
  v1::Belief belief;
  tracker_->Write(belief);
  return belief;
}

Checkpoint Replay::Save() const {
  Checkpoint checkpoint = state_;
  tracker_->Write(*checkpoint.mutable_belief());
  return checkpoint;
}

}  // namespace fettle::server
